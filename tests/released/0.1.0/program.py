"""A program written against the release, on both faces. It prints `program.out`."""

import copy
import io
import pickle

import numpy as np

import penlight as pl
import penlight.nn.functional as F
from penlight import nn, optim
from penlight.nn.modules.batchnorm import _BatchNorm
from penlight.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from penlight.utils.data import DataLoader, TensorDataset


def wave(*shape):
    return np.sin(np.arange(np.prod(shape)) * 0.7).reshape(shape).astype(np.float32)


def filled(module):
    with pl.no_grad():
        for parameter in module.parameters():
            parameter.copy_(pl.tensor(wave(*parameter.shape) / 3))
    return module


def show(*values):
    print(*(f"{float(value):.5f}" for value in values))


def convolutional():
    layers = nn.Conv2d(1, 2, 3, padding="same"), nn.BatchNorm2d(2), nn.Hardswish(), nn.MaxPool2d(2)
    return filled(nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 3)))


class Net(pl.Module):
    def __init__(self):
        super().__init__()
        self.fc = self.register_module("fc", pl.LinearImpl(pl.LinearOptions(4, 2).bias(True)))
        self.act = self.register_module("act", pl.HardswishImpl(pl.HardswishOptions()))

    def forward(self, x):
        return pl.log_softmax(self.act.forward(self.fc.forward(x)), 1)


def train(model, optimizer):
    data = TensorDataset(pl.tensor(wave(6, 1, 4, 4)), pl.arange(6) % 3)
    for inputs, labels in DataLoader(data, batch_size=3):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), labels, label_smoothing=0.1)
        loss.backward()
        optimizer.step()
    return loss.item()


def main():
    model = convolutional()
    show(train(model, optim.SGD(model.parameters(), lr=0.1, momentum=0.9)))
    print(model, [isinstance(layer, _BatchNorm) for layer in model])
    scores = pickle.loads(pickle.dumps(copy.deepcopy(model))).eval()(wave(1, 1, 4, 4))
    print(type(scores).__name__)
    show(*scores[0])

    packed = pack_padded_sequence(pl.tensor(wave(3, 2, 4)), [3, 2])
    show(pad_packed_sequence(filled(nn.LSTM(4, 3, num_layers=2))(packed)[0])[0].sum())
    show(*filled(nn.TransformerEncoderLayer(4, 2, 8, activation="gelu")).eval()(wave(3, 2, 4))[0, 0])

    net = filled(Net())
    optimizer = pl.Adam(net.parameters(), pl.AdamOptions(0.01))
    options = pl.NLLLossOptions()
    options.reduction().put(pl.kSum())
    loss = pl.NLLLossImpl(options).forward(net.forward(pl.tensor(wave(2, 4))), pl.tensor([0, 1]))
    loss.backward()
    optimizer.step()
    show(loss.item(), *net.fc.bias().tolist())
    stream = io.StringIO()
    pl.Conv2dImpl(pl.Conv2dOptions(1, 4, pl.LongPointer(3, 3)).stride(2)).pretty_print(stream)
    print(stream.getvalue(), [name for name, _ in net.named_parameters()])


if __name__ == "__main__":
    main()

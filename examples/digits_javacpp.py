"""A digit classifier, written as one would write it in Java with the JavaCPP Presets for PyTorch.

Needs scikit-learn, for its 1,797 images of 8 by 8 pixels. Usage: digits_javacpp.py [CHECKPOINT]
"""

import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_digits

import penlight as pl

EPOCHS = 30
BATCH_SIZE = 32
HELD_OUT = 360


class Net(pl.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1 = self.register_module("fc1", pl.LinearImpl(64, 128))
        self.fc2 = self.register_module("fc2", pl.LinearImpl(128, 32))
        self.fc3 = self.register_module("fc3", pl.LinearImpl(pl.LinearOptions(32, 10).bias(True)))

    def forward(self, x: pl.Tensor) -> pl.Tensor:
        x = pl.relu(self.fc1.forward(x.reshape(x.size(0), 64)))
        x = pl.dropout(x, 0.2, self.is_training())
        x = pl.relu(self.fc2.forward(x))
        return pl.log_softmax(self.fc3.forward(x), 1)


def train(net: Net, images: pl.Tensor, labels: pl.Tensor) -> None:
    options = pl.SGDOptions(0.05)
    options.momentum().put(0.9)
    optimizer = pl.SGD(net.parameters(), options)
    for epoch in range(1, EPOCHS + 1):
        for batch in pl.randperm(images.size(0)).split(BATCH_SIZE):
            optimizer.zero_grad()
            loss = pl.nll_loss(net.forward(images[batch]), labels[batch])
            loss.backward()
            optimizer.step()
        if epoch % 10 == 0:
            print(f"Epoch: {epoch} | Loss: {loss.item_float():.4f}")


def accuracy(net: Net, images: pl.Tensor, labels: pl.Tensor) -> float:
    net.eval()
    with pl.NoGradGuard():
        return net.forward(images).argmax(1).eq(labels).to(pl.kFloat).mean().item_float()


def main(checkpoint: str | Path) -> None:
    pl.manual_seed(0)
    digits = load_digits()
    order = pl.randperm(len(digits.target))
    images = pl.tensor(digits.images / 16, dtype=pl.kFloat)[order]
    labels = pl.tensor(digits.target, dtype=pl.kLong)[order]

    net = Net()
    train(net, images[HELD_OUT:], labels[HELD_OUT:])
    with pl.OutputArchive() as archive:
        net.save(archive)
        archive.save_to(checkpoint)

    restored = Net()
    with pl.InputArchive() as archive:
        archive.load_from(checkpoint)
        restored.load(archive)
    print(f"Held-out accuracy: {accuracy(restored, images[:HELD_OUT], labels[:HELD_OUT]):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else Path(scratch) / "net.safetensors")

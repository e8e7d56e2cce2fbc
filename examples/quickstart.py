"""A tour: the same loss through both faces, then a gradient."""

import sys

import numpy as np

import penlight as pl
from penlight import nn

anchor, positive, negative = np.random.default_rng(0).normal(size=(3, 4, 8)).astype(np.float32)

# As the pages spell it.
options = pl.TripletMarginLossOptions().margin(3).swap(True)
options.reduction().put(pl.kSum())
loss = pl.TripletMarginLossImpl(options)
loss.pretty_print(sys.stdout)
print(" =", loss.forward(anchor, positive, negative))

# As torch.nn spells it. Arrays in, an array out.
same_loss = nn.TripletMarginLoss(margin=3, swap=True, reduction="sum")
print(same_loss, "=", same_loss(anchor, positive, negative))

# A Tensor in, a Tensor out, and it records.
x = pl.tensor([-1.0, 0.0, 2.0], requires_grad=True)
nn.SELU()(x).sum().backward()
print("SELU's gradient:", x.grad)

"""The programs in the manual's pages on PyTorch code, checkpoints and optimizers."""

import re

import numpy as np

import penlight as pl
from penlight import nn, optim
from penlight.utils.data import DataLoader, TensorDataset


def programs(path):
    return re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL)


def test_the_first_program_learns(root):
    scope = {}
    exec(programs(root / "docs/from-pytorch.md")[0], scope)
    assert type(scope["predictions"]) is np.ndarray
    assert (scope["predictions"] == scope["y"].numpy()).mean() > 0.95


def test_a_checkpoint_resumes_dropout_shuffling_and_the_schedule(root, tmp_path, monkeypatch):
    def start():
        model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 1))
        optimizer = optim.Adam(model.parameters())
        scheduler = optim.lr_scheduler.StepLR(optimizer, 3)
        return {"pl": pl, "epoch": 2, "model": model, "optimizer": optimizer, "scheduler": scheduler}

    def train(model, optimizer, scheduler, **_):
        for _ in range(2):
            for (batch,) in loader:
                optimizer.zero_grad()
                model(batch).square().mean().backward()
                optimizer.step()
            scheduler.step()
        return {key: value.tolist() for key, value in model.state_dict().items()}

    monkeypatch.chdir(tmp_path)
    pl.manual_seed(0)
    loader = DataLoader(TensorDataset(pl.randn(12, 4)), 4, shuffle=True)
    saving, loading = programs(root / "docs/checkpoints.md")[-1].split("\n\n")
    first = start()
    train(**first)
    exec(saving, first)
    expected = train(**first)
    second = start()
    exec(loading, second)
    assert train(**second) == expected

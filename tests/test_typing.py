"""mypy holds a user's script to the real signatures."""

import subprocess
import sys

SCRIPT = """\
import numpy as np
import penlight as pl
import penlight.nn.functional as F
from penlight import nn, optim

model = nn.Sequential(nn.Conv2d(1, 4, (3, 3), padding="same"), nn.SELU())
F.mse_loss(model(pl.ones(1, 1, 5, 5)), np.ones((1, 4, 5, 5))).backward()
optim.Adam(model.parameters(), lr=0.1).step()
margin: float = pl.TripletMarginLossOptions().swap(True).margin().get()
nn.Linear("8", 4)  # wrong
nn.BCELoss(reductoin="sum")  # wrong
F.softmax(np.ones(3), dim=0.5)  # wrong
pl.ThresholdImpl("low", 1.0)  # wrong
pl.TripletMarginLossOptions().marginn(3)  # wrong
nn.Conv4d  # wrong
"""


def test_exactly_the_wrong_lines_are_reported(root, tmp_path, needs):
    needs("mypy")
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "script.py"]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    reported = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert reported == {n for n, line in enumerate(SCRIPT.splitlines(), 1) if "# wrong" in line}, output

"""Follows docs/adding-an-operation.md as it is written, outside the checkout."""

import re
import shlex
import subprocess
import sys


def test_adding_an_operation(root, tmp_path):
    text = (root / "docs" / "adding-an-operation.md").read_text()
    blocks = re.findall(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert [language for _, language, _ in blocks] == ["toml", "sh", "python", "text", "sh"]

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    printed = None
    for name, language, content in blocks:
        if name:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        elif language == "sh":
            python("-m", *shlex.split(content.removeprefix("python -m ")))
        elif language == "python":
            printed = python("-c", content)
        else:
            assert printed == content
    assert "softcap_backward" in (tmp_path / "mine" / "_c" / "mine_formulas.c").read_text()


def test_adding_an_operation_of_tensor(root, tmp_path):
    (entry,) = re.findall(r"```toml\n(.*?)```", (root / "docs" / "tensor-specs.md").read_text(), re.DOTALL)
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs" / "mine.toml").write_text(entry)
    program = """
import math, mine
x = mine.tensor([30.0], requires_grad=True)
(slope,) = mine.autograd.grad(x.squash(), x, create_graph=True)
assert math.isclose(slope.item(), 1 - math.tanh(1) ** 2, rel_tol=1e-6) and slope.requires_grad
assert mine.squash(mine.tensor([2]), 2, out=mine.empty(0)).equal(mine.tensor([2.0]).squash_(cap=2))
"""
    generate = "-m pagebind generate --specs specs --only SELU --package mine --out ."
    for arguments in (generate.split(), ["-c", program]):
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)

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

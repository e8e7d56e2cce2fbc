"""Has ruff drop unused imports and lay out rendered Python. Its version is pinned, so the bytes are too."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ruff import find_ruff_bin

WIDTH = 110

_SETTINGS = (
    *("--isolated", "--no-cache", "--no-respect-gitignore"),
    *("--target-version=py311", f"--line-length={WIDTH}"),
    "--config=lint.isort={combine-as-imports=true, split-on-trailing-comma=false}",
    "--config=lint.isort.known-first-party=['pagebind_runtime']",
    "--config=format.line-ending='lf'",
    "--config=src=[]",
)


def tidy(texts: Mapping[str, str]) -> dict[str, str]:
    """Each Python file's text, by its path. `import name as name` is a re-export, and always stays."""
    if not texts:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        # ruff would keep the unused imports of a file named `__init__`.
        copies = {path: Path(folder, f"{number}-{Path(path).name}") for number, path in enumerate(texts)}
        for path, copy in copies.items():
            copy.write_bytes(texts[path].encode())
        for action in (("check", "--fix-only", "--select=F401,I001"), ("format",)):
            run = subprocess.run([find_ruff_bin(), *action, *_SETTINGS], cwd=folder, capture_output=True)
            if run.returncode:
                raise AssertionError(f"a template wrote invalid Python: {(run.stdout + run.stderr).decode()}")
        return {path: copy.read_bytes().decode() for path, copy in copies.items()}

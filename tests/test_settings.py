"""docs/settings.md is complete."""

import re


def test_every_environment_variable_is_listed(root):
    folders = [root / name for name in ("generator", "runtime", "tests")]
    sources = [path for folder in folders for suffix in ("py", "c") for path in folder.rglob(f"*.{suffix}")]
    reading = re.compile(r'(?:environ\.get|getenv|words_of)\("(\w+)"')
    names = {name for path in sources for name in reading.findall(path.read_text("utf-8"))}
    assert {"CC", "OMP_NUM_THREADS"} <= names
    assert names - set(re.findall(r"`(\w+)`", (root / "docs/settings.md").read_text("utf-8"))) <= {
        "PYTHONPATH"
    }

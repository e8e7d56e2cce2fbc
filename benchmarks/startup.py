"""Times what a user waits for: the first import, and the generator."""

from __future__ import annotations

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pagebind_runtime
import penlight
from pagebind.project.locations import Locations

_FIRST_CALL = """
import time, numpy
def resident():
    return next(int(line.split()[1]) * 1024 for line in open("/proc/self/status") if line.startswith("VmRSS"))
x, size, start = numpy.ones(64, numpy.float32), resident(), time.perf_counter()
import {library}.nn
{library}.nn.SELU()({argument})
print(time.perf_counter() - start, resident() - size)
"""


def first_call(rounds: int) -> dict[str, dict[str, float]]:
    """Time and memory for importing `nn` and one call, in a process that already has NumPy."""
    # As an installed package has it, even where Python is told not to write bytecode.
    for package in (penlight, pagebind_runtime):
        compileall.compile_dir(package.__path__[0], quiet=1)
    results = {}
    for library, argument in (("penlight", "x"), ("torch", "torch.from_numpy(x)")):
        command = [sys.executable, "-c", _FIRST_CALL.format(library=library, argument=argument)]
        seconds, size = min(
            tuple(map(float, subprocess.check_output(command).split())) for _ in range(rounds)
        )
        results[library] = {"seconds": seconds, "bytes": size}
    return results


def generator() -> dict[str, float]:
    """Seconds for `generate` into an empty folder with an empty cache, and after one formula changes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        activations = (Locations.find().specs / "pytorch/semantics/activation.toml").read_text()
        changed = activations.replace("clamp(input, 0, 6)", "clamp(input, 0, 7)")
        assert changed != activations
        (folder / "specs").mkdir()
        (folder / "specs" / "activation.toml").write_text(changed)

        def timed(*arguments: str | Path) -> float:
            start = time.perf_counter()
            command = [sys.executable, "-m", "pagebind", "generate", "--out", folder / "out", *arguments]
            environment = os.environ | {"PAGEBIND_CACHE": str(folder / "cache"), "PAGEBIND_ISAS": ""}
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
            return time.perf_counter() - start

        return {
            "`generate --no-build`": timed("--no-build"),
            "a clean build": timed(),
            "a rebuild after one formula changes": timed("--specs", folder / "specs"),
        }

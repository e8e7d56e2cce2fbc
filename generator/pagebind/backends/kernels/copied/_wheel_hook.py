# pagebind copies this file into the packages that it generates. Do not edit a copy.
"""Tags this package's wheel for the platform that its kernels were compiled for."""

from __future__ import annotations

import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TagPlatform(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not any(Path(self.root).glob("_kernels.*.so")):
            raise SystemExit(
                "error: the kernels are not compiled: run `pagebind generate` without --no-build"
            )
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

"""The build stage: compiles a generated package's C, and the runtime's, into extension modules."""

from pagebind.build.extensions import PACKAGE_EXTENSION, RUNTIME_EXTENSION, build_package, build_runtime

__all__ = ["PACKAGE_EXTENSION", "RUNTIME_EXTENSION", "build_package", "build_runtime"]

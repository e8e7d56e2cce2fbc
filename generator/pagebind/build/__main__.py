"""`python -m pagebind.build` compiles the runtime's extension alone."""

from pagebind.build import build_runtime

print(build_runtime())

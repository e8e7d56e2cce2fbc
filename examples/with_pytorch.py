"""Runs an example under PyTorch, by changing only its imports: python examples/with_pytorch.py digits"""

import re
import sys
from pathlib import Path
from types import ModuleType


def load(example: str, library: str, name: str = "example") -> ModuleType:
    """The example as a module called `name`, importing `library` where it imports penlight."""
    path = Path(__file__).with_name(f"{Path(example).stem}.py")
    source = re.sub(r"^(import|from) penlight\b", rf"\1 {library}", path.read_text(), flags=re.MULTILINE)
    module = ModuleType(name)
    exec(compile(source, path, "exec"), vars(module))
    return module


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.argv.pop(0)
    load(sys.argv[0], "torch", "__main__")

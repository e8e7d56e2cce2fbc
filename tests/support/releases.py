"""Small releases of the pages, written as declaration pages, for tests of classify, diff and upgrading."""

import re

from pagebind.classify import classify
from pagebind.read import Pages
from support.specs import PROFILE

PACKAGE = "org.bytedeco.pytorch"


def page(heading, *members, package=PACKAGE):
    """A file's relative path and its text."""
    name = re.search(r"(?:class|interface|enum) ([\w.]+)", heading.rpartition(")")[2])[1]
    lines = ["pagebind declaration page, format 1", f"package {package}", heading]
    return f"{package}/{name}.txt", "\n".join([*lines, *(f"{member}" for member in members)]) + "\n"


def tag(name):
    heading = f'@Namespace("torch::enumtype") public class {name} extends Pointer'
    return page(heading, f"public {name}()", f"public {name}(Pointer p)")


def variant(name, *tags, namespace="c10"):
    cpp = f"{namespace}::variant<{','.join(f'torch::enumtype::{tag}' for tag in tags)}>"
    members = [
        f"public {name}(Pointer p)",
        f"public {name}()",
        f'@Name("operator =") public {name} put({name} x)',
    ]
    for index, alternative in enumerate(tags):
        members += [
            f"public {name}({alternative} value)",
            f"@ByRef public {alternative} get{index}()",
            f'@Name("{namespace}::get<{index}>") @ByRef public static {alternative} get{index}({name} container)',
            f"@ValueSetter public {name} put(@ByRef {alternative} value)",
        ]
    return page(f'@Name("{cpp}") public class {name} extends Pointer', *members)


def options(name, cpp=None, **fields):
    """Each field is given as its annotations and type."""
    naming = f'@Name("{cpp}")' if cpp else '@Namespace("torch::nn")'
    accessors = (f"@ByRef @NoException(true) {kind} {field}()" for field, kind in fields.items())
    constructors = (f"public {name}(Pointer p)", f"public {name}()")
    return page(f"{naming} public class {name} extends Pointer", *constructors, *accessors)


def write(folder, pages):
    for name, text in pages:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def api_of(folder, pages):
    return classify(Pages([write(folder, pages)]).all(), PROFILE)

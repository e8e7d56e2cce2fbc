"""Values as libtorch writes them to a C++ stream."""

from __future__ import annotations

from typing import Any

from .overloads import describe


def show(value: Any, style: str = "") -> str:
    """`value` as `operator<<` prints it. docs/specs-pages.md lists the styles."""
    if value is None:
        return "None"
    if isinstance(value, bool):
        return str(int(value)) if style == "int" else str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, (tuple, list)):
        items = ", ".join(map(show, value))
        is_bare = style == "bare" or (len(value) == 1 and style != "list")
        return items if is_bare else f"[{items}]"
    if style == "tag":
        return "k" + "".join(word[:1].upper() + word[1:] for word in str(value).split("-"))
    return str(value)


class _Shown:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __format__(self, style: str) -> str:
        return show(self.value, style)


def printed(text: str, *values: Any) -> str:
    """`text.format(*values)`, with each value shown as in C++."""
    return text.format(*map(_Shown, values))


def write(stream: Any, text: str) -> None:
    if not callable(getattr(stream, "write", None)):
        raise TypeError(f"stream: expected a file or anything else with write(), got {describe(stream)}")
    try:
        stream.write(text)
    except TypeError:  # a binary file
        stream.write(text.encode())

"""The names in preprocessed headers. Asking the compiler about a name that it lacks is slow."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_MARKER = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
_DIRECTIVE = re.compile(r"^#(define|undef) (\w+)(\(?)(.*)$", re.MULTILINE)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_MACRO_CALL = re.compile(r"(\w+)\([\w, ]*\)", re.ASCII)  # a page may name `ERROR(EINVAL)`
_TAG = re.compile(r"\b(struct|union|enum)\s+(?:__attribute__\s*\(\(.*?\)\)+\s*)*([A-Za-z_]\w*)")


@dataclass
class Names:
    homes: dict[str, str] = field(default_factory=dict)
    """Each identifier, with the first file that has it."""
    declared: set[str] = field(default_factory=set)
    """The identifiers outside the definitions of macros."""
    object_macros: dict[str, str] = field(default_factory=dict)
    function_macros: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    """`struct`, `union` or `enum`, by tag."""

    @classmethod
    def read(cls, preprocessed: str) -> Names:
        """From the output of `-E -dD`."""
        names = cls()
        _, *parts = _MARKER.split(preprocessed)
        for file, text in zip(parts[::2], parts[1::2], strict=True):
            names._add(file, text)
        return names

    def _add(self, file: str, text: str) -> None:
        for directive, name, parenthesis, body in _DIRECTIVE.findall(text):
            self.object_macros.pop(name, None)
            self.function_macros.pop(name, None)
            if directive == "define":
                self.homes.setdefault(name, file)
                if parenthesis:
                    self.function_macros[name] = parenthesis + body
                else:
                    self.object_macros[name] = body.strip()
        code = _DIRECTIVE.sub("", text)
        self.tags |= {tag: word for word, tag in _TAG.findall(code)}
        for name in set(_IDENTIFIER.findall(code)) - self.declared:
            self.declared.add(name)
            self.homes.setdefault(name, file)

    def is_expression(self, name: str) -> bool:
        """Whether it may be one."""
        if call := _MACRO_CALL.fullmatch(name):
            return call[1] in self.function_macros and self.is_callable_macro(call[1])
        return _is_whole(self.object_macros[name]) if name in self.object_macros else name in self.declared

    def is_callable_macro(self, name: str) -> bool:
        return _is_whole(self.function_macros.get(name) or self.object_macros.get(name, ""))

    def member_path(self, name: str) -> str:
        """A field may be a macro for one further in, as `st_atime` is for `st_atim.tv_sec`."""
        body = self.object_macros.get(name, "")
        return body if re.fullmatch(r"[\w.]+", body) else name

    def type_spelling(self, text: str) -> str:
        """A type of C++, where tags need no keyword, as C spells it."""

        def tagged(match: re.Match[str]) -> str:
            return f"{self.tags[match[2]]} {match[2]}" if not match[1] and match[2] in self.tags else match[0]

        return re.sub(r"\b((?:struct|union|enum)\s+)?(\w+)", tagged, text)


def _is_whole(body: str) -> bool:
    """A macro that leaves a bracket open would spoil the rest of a probe."""
    code = re.sub(r""""(?:\\.|[^"])*"|'(?:\\.|[^'])*'""", "0", body)
    return bool(code) and all(code.count(left) == code.count(right) for left, right in ("()", "{}"))

"""The tokens of Java declarations, read on demand from any offset of a page."""

from __future__ import annotations

import re

from pagebind.read import limits

# The HTML reader puts a link's package between these private-use characters, before the type's name.
PACKAGE_START, PACKAGE_END = "\ue000", "\ue001"

IDENTIFIER = r"(?:[^\W\d]|\$)[\w$]*+"
DOTTED = rf"{IDENTIFIER}(?:\.{IDENTIFIER})*+"

_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<name>(?:{PACKAGE_START}{DOTTED}{PACKAGE_END})?{DOTTED})
      | (?P<string>"(?:[^"\\\n]|\\.)*+")
      | (?P<char>'(?:[^'\\\n]|\\[^\n][^'\n]{{0,5}})')
      | (?P<number>-?(?:0[xX][0-9a-fA-F]++|[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)[lLfFdD]?)
      | (?P<symbol>\.\.\.|@interface\b|\S)
      | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))")
_CONTROLS = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "s": " "}


class DeclarationError(Exception):
    """The text at `offset` does not continue a declaration."""

    def __init__(self, offset: int, message: str, *, at_end: bool = False) -> None:
        super().__init__(message)
        self.offset = offset
        self.at_end = at_end


class Tokens:
    """A cursor: the next token is `token`, of `kind`, at `start`; the one before it ended at `consumed`."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self.token = self.kind = ""
        self.start = self.consumed = self._end = offset
        self.advance()

    def advance(self) -> str:
        taken, self.consumed = self.token, self._end
        match = _TOKEN.match(self.text, self._end)
        assert match and match.lastgroup  # the last two alternatives match anything
        self.kind = match.lastgroup
        self.token = match[self.kind]
        self.start, self._end = match.span(self.kind)
        return taken

    def seek(self, offset: int) -> None:
        """Goes on from an offset, as if all before it had just been read."""
        self._end = offset
        self.advance()

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"'{token}'")

    def take_name(self, what: str) -> str:
        if self.kind != "name":
            raise self.unexpected(what)
        if len(self.token) > limits.NAME_LENGTH:
            raise DeclarationError(self.start, f"a name is over the limit of {limits.NAME_LENGTH} characters")
        return self.advance()

    def unexpected(self, expected: str) -> DeclarationError:
        if self.kind == "end":
            return DeclarationError(
                self.consumed, f"the declaration is cut short: expected {expected}", at_end=True
            )
        found = self.token.rpartition(PACKAGE_END)[2][:40]
        return DeclarationError(self.start, f"expected {expected} in a declaration, found {found!r}")


def unquote(literal: str) -> str:
    """The value of a Java string or character literal."""

    def unescape(match: re.Match[str]) -> str:
        hexadecimal, octal, letter = match.groups()
        if letter:
            return _CONTROLS.get(letter, letter)
        return chr(int(hexadecimal, 16) if hexadecimal else int(octal, 8))

    text = literal[1:-1]
    if "\\" not in text:
        return text
    # Java escapes UTF-16 code units, so pairs of them are joined.
    return _ESCAPE.sub(unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

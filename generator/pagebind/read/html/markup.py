"""Finds the generator's own marks in a page.

Javadoc copies a comment's HTML into the page unchecked, so in a tree of the whole page one unclosed tag
could swallow every member after it. A page is cut at its marks, and each comment is parsed alone.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

from pagebind.model.diagnostics import InputError, Position
from pagebind.read.spaces import plain_spaces
from pagebind.read.tokens import DOTTED, PACKAGE_END, PACKAGE_START

# A browser saves `id="<init>()"` with its brackets bare.
ATTRIBUTES = r"""(?:[^<>"]++|"[^"\n]*+")*+"""

_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_FIRST_TAG = re.compile(r"^[ \t]*+<[!?a-zA-Z]", re.MULTILINE)
_CLOSED = re.compile(r"</html\s*>", re.IGNORECASE)
_TAG = re.compile(rf"<[/!a-zA-Z]{ATTRIBUTES}>")
# A superscript marks a preview or restricted feature.
_ASIDE = re.compile(r"<sup\b.{0,1000}?</sup>|<span class=.permits-note.>[^<]*+</span>", re.DOTALL)
_LINK = re.compile(rf"<[aA]\s({ATTRIBUTES})>([^<]*+)")
_HREF = re.compile(r"""\bhref=["']?([^"'\s]*)""", re.IGNORECASE)
_TITLE = re.compile(r"""\btitle=["']([^"']*)""", re.IGNORECASE)
# "class in java.util", "Klasse in java.util", "java.util内のクラス", "java.util中的类"
_TITLED_PACKAGE = re.compile(rf"([\w$.]+?)\s?(?:内の|中的).*|.*\s({DOTTED})")


def opening(tags: str, classes: str) -> str:
    """A pattern for an opening tag that has one of the classes first."""
    return rf"""<(?:{tags})\s[^<>]*?class=["']?(?:{classes})(?![\w-])[^<>]*+>"""


def is_html(text: str) -> bool:
    return bool(_HTML.search(text, 0, 4096) and _FIRST_TAG.search(text, 0, 4096))


def check_closed(text: str, file: str) -> None:
    if not _CLOSED.search(text, max(0, len(text) - 1000)) and not _CLOSED.search(text):
        last_line = Position(file, text.rstrip().count("\n") + 1)
        raise InputError.at(last_line, "the page is cut short: its HTML is never closed")


def plain(markup: str) -> str:
    """The text of markup that a generator wrote, as against a comment's."""
    return plain_spaces(unescape(_TAG.sub("", markup)))


@lru_cache(maxsize=4096)
def titled_package(attributes: str, href: str, text: str) -> str | None:
    """The package in the title of Javadoc's link to a type."""
    title = _TITLE.search(attributes)
    named = title and _TITLED_PACKAGE.fullmatch(unescape(title[1]))
    if not named:
        return None
    package = named[1] or named[2]
    is_type_parameter = package == page_name(href) != text  # its title names its class
    return None if is_type_parameter or not re.fullmatch(DOTTED, package) else package


def page_name(href: str) -> str:
    return unquote(href.partition("?")[0].rpartition("/")[2]).removesuffix(".html")


def java_source(markup: str, package_of: Callable[[str, str, str], str | None] = titled_package) -> str:
    """A signature as the parser reads it, with its package before each linked type."""

    def marked(link: re.Match[str]) -> str:
        attributes, text = link.groups()
        href = _HREF.search(attributes)
        # A link to a type, unlike one to a member, has no fragment.
        is_type = href and "#" not in href[1] and not text.startswith("@")
        package = href and is_type and package_of(attributes, href[1], text)
        return f"{PACKAGE_START}{package}{PACKAGE_END}{text.lstrip()}" if package else text

    return plain(_LINK.sub(marked, _ASIDE.sub("", markup)))

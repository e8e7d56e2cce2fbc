"""Javadoc's HTML up to JDK 6: headings in tables, and tags in upper case unless a browser has saved it."""

from __future__ import annotations

import re
from dataclasses import replace

from pagebind.read.html.comment import DEPRECATED_LABEL, Comment
from pagebind.read.html.entries import ClassBuilder, Entry, detail_entries, no_declaration
from pagebind.read.html.markup import check_closed, is_html, java_source
from pagebind.read.html.outline import Outline
from pagebind.read.page import Page
from pagebind.read.tokens import DOTTED

_FLAGS = re.IGNORECASE | re.DOTALL
_START = re.compile(r"START OF CLASS DATA =+ -->\s*+<h2>", _FLAGS)
_PACKAGE = re.compile(rf"\s*+<font[^<>]*+>\s*+({DOTTED})\s*+</font>", _FLAGS)
_SIGNATURE = r"<pre>(?P<signature>(?:[^<]++|<(?!/?pre>|/dl>))*+)</(?:pre|dl)>"
_CLASS_SIGNATURE = re.compile(rf"<dl>\s*+<dt>\s*+{_SIGNATURE}", _FLAGS)
_BARE_CLASS_SIGNATURE = re.compile(r"<dl>\s*+<dt>(?P<signature>public\s.*?)</dl>", _FLAGS)  # before JDK 5
_MEMBER = re.compile(rf"<!-- --></a>\s*+<h3>(?:[^<]++|<(?!/?h\d))*+</h3>\s*+{_SIGNATURE}", _FLAGS)
_ROW = re.compile(r"<td>\s*+<code><b><a\s[^<>#]*+#", _FLAGS)
_CLAUSE = re.compile(r"<dt>", _FLAGS)
_BARE_BRACKET = re.compile(r"<(?!/?(?:a|b|font|code|dt)\b)", _FLAGS)  # annotations' strings are not escaped

_TAGS = re.compile(r"<dl>\s*+(?=<dt><b>[^<]*[:\uff1a]\s*+</b>)", _FLAGS)
_DEPRECATION = re.compile(
    rf"<b>{DEPRECATED_LABEL}</b>(?:&nbsp;|\s)*+(?:<i>(.*?)</i>\s*+(?=<p>|<d[dl]>|\Z))?", _FLAGS
)
_COPIED = re.compile(r"<dd><b>[^<]*+<code>.{0,1000}?</code>[^<]*+</b></dd>", _FLAGS)


def recognises(text: str) -> bool:
    return is_html(text) and bool(_START.search(text))


def read_page(text: str, file: str) -> Page:
    check_closed(text, file)
    start = _START.search(text)
    assert start
    signature = _CLASS_SIGNATURE.search(text, start.end()) or _BARE_CLASS_SIGNATURE.search(text, start.end())
    if not signature:
        raise no_declaration(file)
    end = text.rfind("END OF CLASS DATA", signature.end())
    end = text.rfind("<", 0, end) if end >= 0 else len(text)
    outline = Outline(text, signature.end(), end)
    details = list(_MEMBER.finditer(text, signature.end(), end))
    comment = _split_comment(text[signature.end() : outline.next_start(signature.start())])
    above = text[start.end() : signature.start()]
    comment = replace(comment, tags=above + comment.tags, deprecation=_split_comment(above).deprecation)
    package = _PACKAGE.match(text, start.end())
    header = Entry(signature.start("signature"), _source(signature["signature"]), comment)
    builder = ClassBuilder(text, file, package[1] if package else None, header)
    for entry in detail_entries(text, details, outline, _source, _split_comment):
        builder.add(entry)
    builder.check_count(outline, _ROW)
    return builder.page(outline)


def _source(markup: str) -> str:
    return java_source(_CLAUSE.sub(" ", _BARE_BRACKET.sub("&lt;", markup)))


def _split_comment(markup: str) -> Comment:
    deprecation = None
    if label := _DEPRECATION.search(markup):
        deprecation, markup = label[1] or "", markup[: label.start()] + markup[label.end() :]
    body, *tags = _TAGS.split(_COPIED.sub("", markup, count=1), maxsplit=1)
    return Comment(body, "".join(tags), deprecation)

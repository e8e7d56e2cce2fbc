"""Javadoc's HTML from JDK 7 on, which marks its parts with classes: `subTitle`, and later `sub-title`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from pagebind.read.html.comment import DEPRECATED_LABEL, Comment
from pagebind.read.html.entries import ClassBuilder, Entry, detail_entries, no_declaration
from pagebind.read.html.markup import ATTRIBUTES, check_closed, is_html, java_source, opening, plain
from pagebind.read.html.outline import Outline
from pagebind.read.page import Page
from pagebind.read.tokens import DOTTED

_HEADER = re.compile(opening("div", "header"))
_SUBTITLE = re.compile(opening("div", "subTitle|sub-title") + r"(.{0,2000}?)</div>", re.DOTALL)
_DECLARED_PACKAGE = re.compile(rf"declaration: (?:module: [\w.]++, )?package: ({DOTTED})")
_DESCRIPTION = re.compile(opening("div|section", "description|class-description|type-signature"))
_ENDS = ("END OF CLASS DATA", "</main>", 'class="bottomNav"')

_SIGNATURE = r"(?P<signature>(?:[^<]++|<(?!/?(?:pre|div)\b))*+)</(?:pre|div)>"
_CLASS_SIGNATURES = (
    re.compile(
        rf"(?:{opening('div', 'type-signature')}|(?:<hr|</div>\s*+<br|<hr\s?/?>\s*+<br)\s?/?>\s*+<pre\b[^<>]*+>){_SIGNATURE}"
    ),
    re.compile(rf"<pre\b[^<>]*+>{_SIGNATURE}"),
)
_HEADING = r"\s*+<h[34]\b(?:[^<]++|<(?!/?h\d))*+</h[34]>\s*+"
# The newer form is tried first, since a heading above a `<pre>` is also how a comment shows an example.
_MEMBERS = tuple(
    re.compile(
        rf"""<(?:li\s[^<>]*?class=["']?blockList[^<>]*+|section\s{ATTRIBUTES})>{_HEADING}{form}{_SIGNATURE}"""
    )
    for form in (
        rf"(?:{opening('div', 'horizontal-scroll')}\s*+)?{opening('div', 'member-signature|memberSignature')}",
        r"<pre\b[^<>]*+>",
    )
)
_ROW = re.compile(r"""(?:memberNameLink["']?>|<code><strong>)<a\s[^<>#]*+#|member-name-link""")

_BLOCK = opening("div", "block")
_BODY = re.compile(_BLOCK)
_TAGS = re.compile(
    rf"""{opening("dl", "notes")}
      | (?:\A|</div>)\s*+<dl>\s*+(?=<dt><span\ class=|<dt>[^<]{{1,20}}[:\uff1a]</dt>\s*+<dd>)""",
    re.VERBOSE,
)
_DEPRECATION = re.compile(
    rf"""(?:{opening("div", "deprecation-?[bB]lock")}|{_BLOCK})\s*+
        (?:{opening("span", "deprecated-?[lL]abel")}|<(?:strong|span\ class="strong")>(?={DEPRECATED_LABEL}))
        [^<]*+</\w++>""",
    re.VERBOSE,
)
_COPIED = re.compile(
    rf"""{_BLOCK}\s*+(?:{opening("span", "desc(?:frm|ription-?[fF]rom)-?[tT]ype-?[lL]abel")}
        .*?</div> | <strong>[^<]*+<code>.{{0,1000}}?</code>[^<]*+</strong></div>(?=\s*+{_BLOCK}))""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class ClassPage:
    """The parts of a page. Dokka's pages have them too."""

    package: str | None
    signature: re.Match[str]
    comment: Comment
    outline: Outline
    details: list[re.Match[str]]

    @classmethod
    def of(cls, text: str, file: str) -> ClassPage:
        check_closed(text, file)
        header = _HEADER.search(text)
        description = header and _DESCRIPTION.search(text, header.end())
        start = description.start() if description else 0
        signature = next(filter(None, (each.search(text, start) for each in _CLASS_SIGNATURES)), None)
        if not (header and description and signature):
            raise no_declaration(file)
        end = next((found for mark in _ENDS if (found := text.rfind(mark, signature.end())) >= 0), len(text))
        outline = Outline(text, signature.end(), text.rfind("<", signature.end(), end + 1))
        details = next(
            filter(None, (list(each.finditer(text, signature.end(), end)) for each in _MEMBERS)), []
        )
        comment_end = min(outline.next_start(signature.start()), details[0].start() if details else end)
        comment = split_comment(text[signature.end() : comment_end])
        above = text[start : signature.start()]  # type parameters and, up to JDK 8, the deprecation
        if deprecation := _DEPRECATION.search(above):
            comment = replace(comment, deprecation=above[deprecation.end() :])
        comment = replace(comment, tags=above + comment.tags)
        return cls(_package(text, header.start(), start), signature, comment, outline, details)

    def header(self, source: str) -> Entry:
        return Entry(self.signature.start("signature"), source, self.comment)


def recognises(text: str) -> bool:
    header = _HEADER.search(text) if is_html(text) else None
    return bool(header and (_DESCRIPTION.search(text, header.end()) or "START OF CLASS DATA" in text))


def read_page(text: str, file: str) -> Page:
    page = ClassPage.of(text, file)
    builder = ClassBuilder(text, file, page.package, page.header(java_source(page.signature["signature"])))
    for entry in detail_entries(text, page.details, page.outline, java_source, split_comment):
        builder.add(entry)
    builder.check_count(page.outline, _ROW)
    return builder.page(page.outline)


def split_comment(markup: str) -> Comment:
    """What follows a signature: a deprecation, a note that the rest is copied, a description, and tags."""
    tags = _TAGS.search(markup)
    prose, listed = (markup[: tags.start()], markup[tags.end() :]) if tags else (markup, "")
    deprecation = None
    body = _BODY.search(prose)
    if label := _DEPRECATION.search(prose):
        body = _BODY.search(prose, label.end())
        end = body.start() if body else prose.rfind("</div>", label.end())  # the page's own tags follow
        deprecation = prose[label.end() : end if end >= 0 else None]
    if body and (copied := _COPIED.match(prose, body.start())):
        body = _BODY.search(prose, copied.end())
    if not body:
        return Comment("", listed, deprecation)
    end = len(prose) if tags else prose.rfind("</div>", body.end())  # the page's own tags follow
    return Comment(prose[body.end() : end if end >= 0 else None], listed, deprecation)


def _package(text: str, header: int, description: int) -> str | None:
    if declared := _DECLARED_PACKAGE.search(text, 0, header):
        return declared[1]
    # A module's name, or JDK 8's profiles, come before the package's.
    lines = [line[1] for line in _SUBTITLE.finditer(text, header, description)]
    words = plain(lines[-1]).split() if lines and "module-summary" not in lines[-1] else []
    return words[-1] if words and re.fullmatch(DOTTED, words[-1]) else None

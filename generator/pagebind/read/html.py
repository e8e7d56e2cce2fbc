"""Javadoc's HTML, from JDK 8 on. Members are read from the details, and counted against the summary."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from bs4 import BeautifulSoup, Tag

from pagebind.model.declarations import Class, Declaration, Doc, Field, Method
from pagebind.model.diagnostics import InputError, Position
from pagebind.read.decoding import plain_spaces
from pagebind.read.html_markup import Parts
from pagebind.read.html_prose import markdown, plain_text
from pagebind.read.page import Page, as_element, assemble, inherited_list, tidy
from pagebind.read.syntax import Parser, Scope
from pagebind.read.tokens import PACKAGE_END, PACKAGE_START, DeclarationError

_Declared = TypeVar("_Declared", bound=Declaration)

_LINK_MARK = re.compile(f"{PACKAGE_START}[^{PACKAGE_START}{PACKAGE_END}]*+{PACKAGE_END}")
_SECTION = re.compile(r"(Enum Constant|Field|Property|Constructor|Method|Element) Details?")
_COPIED_LABELS = frozenset({"descfrmtypelabel", "descriptionfromtypelabel"})


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A growing tree holds no garbage, and searching it for some makes a long page slower than linear."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_page(text: str, file: str) -> Page | None:
    """The class that the page declares, or None for one of Javadoc's other pages."""
    parts = Parts.of(text, file)
    if not parts:
        return None
    reader = _Reader(file, Scope(parts.package()))
    header = reader.header(parts.tree(parts.description, parts.summary))
    if parts.details < parts.end:
        reader.details(parts.tree(parts.details, parts.end), header)
    if reader.count < (listed := parts.listed_members()):
        raise InputError.at(
            Position(file, parts.line(parts.details)),
            f"the page is damaged: its summary lists {listed} members, and its details {reader.count}",
        )
    inherited = (inherited_list(*found, reader.scope) for found in parts.inherited_lists())
    return Page(assemble(header, reader.members, reader.constants, inherited))


class _Reader:
    def __init__(self, file: str, scope: Scope) -> None:
        self.scope = scope
        self.members: list[Field | Method] = []
        self.constants: list[Field] = []
        self.count = 0
        self._file = file

    def header(self, tree: BeautifulSoup) -> Class:
        signature = next(filter(_is_class_signature, _tags(tree)), None)
        if signature is None:
            raise InputError.at(Position(self._file), "the page is damaged: it has no class declaration")
        parser = Parser(_source(signature), self.scope)
        try:
            declared = parser.class_header(self._position(signature))
            parser.finish()
        except DeclarationError as error:
            raise InputError.at(self._position(signature), str(error)) from None
        return _with_notes(declared, signature)

    def details(self, tree: BeautifulSoup, header: Class) -> None:
        section = ""
        for tag in _tags(tree):
            if tag.name in ("h2", "h3"):
                heading = _SECTION.match(
                    tag.next_element.strip() if isinstance(tag.next_element, str) else ""
                )
                if heading and not _in_description(tag):
                    section = heading[1]
            elif "data-line" in tag.attrs and _is_member_signature(tag):
                self.count += 1
                if section != "Property":  # JavaFX's properties repeat their methods
                    self._member(tag, header, section)

    def _member(self, signature: Tag, header: Class, section: str) -> None:
        position = self._position(signature)
        try:
            parser = Parser(_source(signature), self.scope)
            member = _with_notes(as_element(parser.member(position), header), signature)
            if isinstance(member, Field) and section in ("Constructor", "Method"):
                raise parser.unexpected("'('")
            parser.finish()
            if (
                header.form == "annotation"
                and isinstance(member, Method)
                and (default := _default(signature))
            ):
                member = replace(member, default=Parser(default, self.scope).value())
        except DeclarationError as error:
            raise InputError.at(position, str(error)) from None
        if isinstance(member, Field) and section == "Enum Constant":
            self.constants.append(member)
        else:
            self.members.append(member)

    def _position(self, signature: Tag) -> Position:
        line = str(signature.get("data-line"))
        return Position(self._file, int(line) if re.fullmatch("[0-9]{1,9}", line) else 0)


def _tags(tree: Tag) -> Iterator[Tag]:
    return (node for node in tree.descendants if isinstance(node, Tag))


def _classes(tag: Tag) -> list[str]:
    """A tag's classes in one spelling: JDK 11's `deprecationBlock` is later `deprecation-block`."""
    return str(tag.attrs.get("class", "")).replace("-", "").lower().split()


def _in_description(tag: Tag) -> bool:
    return any("block" in _classes(parent) for parent in tag.parents)


def _is_class_signature(tag: Tag) -> bool:
    return "data-line" in tag.attrs and not _in_description(tag)


def _is_member_signature(tag: Tag) -> bool:
    if tag.name == "div":
        return "membersignature" in _classes(tag)
    previous = next((each for each in tag.previous_siblings if isinstance(each, Tag)), None)
    return bool(previous and previous.name == "h4" and tag.parent and "blocklist" in _classes(tag.parent))


def _source(signature: Tag) -> str:
    # A superscript marks a preview or restricted feature.
    texts = (text for text in signature.strings if not (text.parent and text.parent.name == "sup"))
    return plain_spaces("".join(texts))


def _default(signature: Tag) -> str | None:
    for sibling in signature.find_next_siblings("dl"):
        for term in sibling.find_all("dt"):
            if term.get_text().strip() == "Default:" and isinstance(
                value := term.find_next_sibling("dd"), Tag
            ):
                return _source(value)
    return None


def _with_notes(declared: _Declared, signature: Tag) -> _Declared:
    """Adds the description and deprecation, which are blocks beside the signature."""
    deprecated = False
    blocks, params, throws = [], [], []
    returns = reason = ""
    above = signature.previous_siblings if isinstance(declared, Class) else ()  # JDK 8's deprecation is there
    for block in chain(above, signature.next_siblings):
        if not isinstance(block, Tag):
            continue
        if block.name == "h4":
            break
        classes = _classes(block)
        opening = block.contents[0] if block.contents else None
        label = _classes(opening) if isinstance(opening, Tag) else []
        if "deprecationblock" in classes or "deprecatedlabel" in label:
            deprecated = True
            comments = (tag for tag in _tags(block) if "deprecationcomment" in _classes(tag))
            reason = "".join(map(_markdown, comments))
        elif "block" in classes and _COPIED_LABELS.isdisjoint(label):
            blocks.append(block)
        elif block.name == "dl":
            term = ""
            for item in block.find_all(("dt", "dd"), recursive=False):
                if item.name == "dt":
                    term = item.get_text()
                elif term == "Returns:":
                    returns = _markdown(item)
                elif named := re.fullmatch(r"`([\w$.]+)`(?: -\s*(.*))?", _markdown(item), re.DOTALL):
                    if term == "Throws:":
                        throws.append((Scope().split(named[1])[1], named[2] or ""))
                    elif term in ("Parameters:", "Record Components:", "Type Parameters:") and named[2]:
                        params.append((f"<{named[1]}>" if term[0] == "T" else named[1], named[2]))
    doc = Doc("\n\n".join(map(_markdown, blocks)), tuple(params), returns, tuple(throws), reason)
    if not (deprecated or doc):
        return declared
    description = tidy(_LINK_MARK.sub("", "\n\n".join(map(plain_text, blocks))))
    return replace(declared, deprecated=deprecated, description=description, doc=doc)


def _markdown(block: Tag) -> str:
    return _LINK_MARK.sub("", markdown(block))

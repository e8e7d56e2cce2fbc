"""Pages as text: copied from a browser, or scraped with their headings lost and their lines run together."""

from __future__ import annotations

import re
from dataclasses import replace

from pagebind.model.declarations import Class, Field, Method
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any
from pagebind.read.merge import identity, merge_members
from pagebind.read.page import (
    INHERITED_HEADING,
    INHERITED_KINDS,
    NotAPage,
    Page,
    assemble,
    inherited_list,
    resembles_constant,
)
from pagebind.read.spaces import plain_spaces
from pagebind.read.syntax import Parser
from pagebind.read.text.details import read_details, read_unheaded_details
from pagebind.read.text.sections import (
    BARE_LIST,
    COLUMNS,
    FOOTER,
    HEADING,
    Found,
    Section,
    Text,
    find_sections,
    read_notes,
)
from pagebind.read.text.summary import read_summary
from pagebind.read.tokens import DOTTED, DeclarationError

_TITLE = re.compile(
    r"^[ #]*+(?:Class|Interface|Exception|Enum|Record|Annotation Type|(?:Enum|Record|Exception) Class"
    rf"|Annotation Interface) ++({DOTTED})(?:<.*)?[ \t]*$",
    re.MULTILINE,
)
_LOWER_DOTTED = r"[a-z_][\w$]*+(?:\.[\w$]++)*+"
_PACKAGE = re.compile(rf"^[ \t]*+([Pp]ackage[ \t]++)?({_LOWER_DOTTED});?[ \t]*$", re.MULTILINE)
_HEADER_START = re.compile(
    r"^[ \t]*+(?=@\w|(?:public|protected|private|abstract|static|final|sealed|class|interface|enum|record)\s)",
    re.MULTILINE,
)
_INHERITED = re.compile(rf"^[ #]*+{INHERITED_HEADING}\s++({DOTTED}).*+\s++(.*)", re.MULTILINE)
_OTHER_PAGE = re.compile(
    r"^[ #]*+(?:Uses of (?:Class|Interface|Enum|Record|Annotation|Package)|Hierarchy For |All Classes and"
    r"|(?:Class|Interface|Package) Summary$|Deprecated API$|Constant Field Values$|Serialized Form$|Packages$)",
    re.MULTILINE,
)
_DEPRECATED = re.compile(r"^[ \t]*+Deprecated\.", re.MULTILINE)


def recognises(content: str) -> bool:
    return True


def read_page(content: str, file: str) -> Page | None:
    """The class that the text declares, or None for one of Javadoc's other pages."""
    content = plain_spaces(content)
    if not content.strip():
        raise NotAPage(InputError.at(Position(file), "the file is empty"), None)
    try:
        return _read(content, file)
    except InputError as error:
        if any(sign.search(content) for sign in (_TITLE, HEADING, COLUMNS, _INHERITED)):
            raise
        if "\0" not in content:
            raise NotAPage(error, _first_line(content)) from None
    cause = "not a page: the file is binary, or UTF-16 without a byte-order mark"
    raise NotAPage(InputError.at(Position(file), cause), None)


def _first_line(content: str) -> str:
    return content.strip().partition("\n")[0][:60]


def _read(content: str, file: str) -> Page | None:
    text = Text(content, file)
    found = _find_header(text)
    if not found:
        if _OTHER_PAGE.search(content) and not HEADING.search(content):
            return None
        cause = f"no class declaration in this page, which begins {_first_line(content)!r}"
        raise InputError.at(Position(file), cause)
    header, header_end = found
    sections = find_sections(text, header_end)
    headed = [section for section in sections if section.details]
    if headed:
        details = [found for section in headed for found in read_details(text, section, header)]
        details_start = headed[0].start
    else:
        details, details_start = read_unheaded_details(text, sections, header, header_end)
        if not sections:
            details = [
                ("constant" if resembles_constant(each, header) else kind, each) for kind, each in details
            ]
    summary = [
        found
        for section in sections
        if not section.details
        for found in read_summary(text, replace(section, end=min(section.end, details_start)), header)
    ]
    inherited = [
        inherited_list(INHERITED_KINDS[match[1]], match[2], match[3], text.scope)
        for match in _INHERITED.finditer(content, header_end)
    ]
    closed = FOOTER.search(content, header_end) or any(each.base == "Object" for each in inherited)
    if not (details or summary or closed) and header.form not in ("interface", "annotation"):
        raise InputError.at(header.position, f"the page is cut short: it lists no member of {header.name}")

    prose_end = min(sections[0].heading if sections else len(content), details_start)
    if bare_list := BARE_LIST.search(content, header_end, prose_end):
        prose_end = bare_list.start()
    header = read_notes(header, content[header_end:prose_end])
    members, lacking = _merge(header, details, summary)
    declared = assemble(
        header,
        (member for kind, member in members if kind != "constant"),
        (member for kind, member in members if kind == "constant" and isinstance(member, Field)),
        inherited,
    )
    gap = _gap(text, sections, bool(summary), details, lacking)
    if not (details or summary or closed):
        gap = "the page ends before it lists any member, or is not in English"
    warnings = (Diagnostic(Position(file), f"{gap}, so {header.name} may be incomplete"),) if gap else ()
    return Page(declared, complete=bool(details) and not lacking and not gap, warnings=warnings)


def _merge(header: Class, details: list[Found], summary: list[Found]) -> tuple[list[Found], list[Found]]:
    """Every member, and those that only the summary has."""
    # Once its heading is lost, only the summary tells an enum constant from a field.
    listed_as = {member.name: kind for kind, member in summary if isinstance(member, Field)}
    details = [
        (listed_as.get(member.name, kind) if kind == "field" else kind, member) for kind, member in details
    ]
    detailed_kinds = {kind for kind, _ in details}
    members: list[Found] = []
    lacking: list[Found] = []
    faults: list[Diagnostic] = []
    for kind in dict.fromkeys(kind for kind, _ in details + summary):
        full = [member for each, member in details if each == kind]
        brief = [member for each, member in summary if each == kind]
        if kind in ("constructor", "method"):
            ours, theirs = ([each for each in found if isinstance(each, Method)] for found in (full, brief))
            merged: list[Field | Method] = [*merge_members(header.name, ours, theirs, faults)]
        else:  # without brackets a row is hard to tell from prose, so details are trusted over rows
            merged = full if kind in detailed_kinds else brief
        members += [(kind, member) for member in merged[: len(full)]]
        lacking += [(kind, _made_public(member)) for member in merged[len(full) :]]
    raise_if_any(faults)
    return members + lacking, lacking


def _made_public(member: Field | Method) -> Field | Method:
    """A summary leaves `public` out."""
    if {"public", "protected", "private"}.intersection(member.modifiers):
        return member
    return replace(member, modifiers=("public", *member.modifiers))


def _gap(
    text: Text, sections: list[Section], summarised: bool, details: list[Found], lacking: list[Found]
) -> str | None:
    """What the page seems to have lost, if anything."""
    if not details:
        return "the page has a summary but no details" if summarised else None
    if not summarised:
        return "the page has details but no summary under an English heading"
    if not lacking:
        return None
    missing = identity(lacking[0][1])
    has_footer = FOOTER.search(text.content, sections[-1].start)
    if not sections[-1].details:  # pages that lost their headings have also lost their shortest details
        return None if has_footer else f"the page ends with no details for {missing}"
    if not has_footer:
        end = text.position(len(text.content.rstrip()))
        raise InputError.at(end, f"the page is cut short: it ends before the details of {missing}")
    return f"the page has no details for {missing}"


def _find_header(text: Text) -> tuple[Class, int] | None:
    """The class's own declaration, and the offset after it."""
    content = text.content
    first_title = _TITLE.search(content)
    table = COLUMNS.search(content)  # a class declared below this is a row of nested classes
    offset = 0
    failure: DeclarationError | None = None
    while start := _HEADER_START.search(content, offset, table.start() if table else len(content)):
        parser = Parser(content, text.scope, start.end())
        try:
            header = parser.class_header(text.position(start.end()))
        except DeclarationError as error:
            if parser.name_start > start.end() or error.at_end:
                failure = failure or error
            offset = text.resume(start.end(), error.offset)
            continue
        title = first_title if first_title and first_title.end() < start.end() else None
        if text.ends_line(parser.consumed) and (header.modifiers or (title and title[1] == header.name)):
            if failure:
                break
            if not header.package:
                text.scope.package = _find_package(content[: start.start()], header, title)
                header = Parser(content, text.scope, start.end()).class_header(header.position)
            text.scope.package = header.package
            text.scope.classes.add(header.name.partition(".")[0])
            deprecated = _DEPRECATED.search(content, 0, start.start())  # JDK 8 says so above the declaration
            return replace(header, deprecated=bool(deprecated)), parser.consumed
        offset = text.resume(start.end(), parser.consumed)
    if failure:
        raise text.fault(failure)
    return None


def _find_package(preamble: str, header: Class, title: re.Match[str] | None) -> str | None:
    """From the last step of the inheritance tree, or else from the line above the title."""
    step = re.compile(rf"^[ \t*-]*+({DOTTED})(?:<.*)?[ \t]*$", re.MULTILINE)
    for name in reversed(step.findall(preamble, title.end() if title else 0)):
        if name.endswith(f".{header.name}") and _PACKAGE.fullmatch(name[: -len(header.name) - 1]):
            return str(name[: -len(header.name) - 1])
    lines = list(_PACKAGE.finditer(preamble, 0, title.start() if title else len(preamble)))
    labelled = [line for line in lines if line[1]]
    if labelled:
        return labelled[-1][2]
    # From JDK 22 the package is among the links at the top, above the class's name and a table of contents.
    if crumb := re.search(
        rf"^({_LOWER_DOTTED}) *\n{re.escape(header.name.partition('.')[0])} *$", preamble, re.M
    ):
        return crumb[1]
    if not title:
        lines = [line for line in lines if "." in line[2] and line[2].islower()]
    elif lines and preamble[lines[-1].end() : title.start()].strip():
        return None
    return lines[-1][2] if lines else None

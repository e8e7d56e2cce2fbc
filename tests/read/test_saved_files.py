import codecs
import quopri
import re

import pytest

from pagebind.read.declaration_page import print_page
from support.javadoc import copied, html, read, refusal

CLEAN = read(html(21)).declared
PAGES = {
    "jdk8.html": html(8),
    "jdk25.html": html(25),
    "jdk8.txt": copied(8),
    "jdk11.txt": copied(11),
    "jdk21.txt": copied(21),
    "declarations.txt": print_page(CLEAN),
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: (text + "\n// © café").encode("windows-1252", "ignore"),
    "non-breaking": lambda text: text.replace("public ", "public\u00a0"),
    "zero-width": lambda text: text.replace("add(", "add\u200b("),
    "one space for a tab": lambda text: text.replace("\t", " "),
    "spaces for a tab": lambda text: text.replace("\t", "    "),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "indented": lambda text: text.replace("\n", "\n    "),
    "title and address": lambda text: "Shelf (Demo API)\nhttps://example.org/demo/Shelf.html\n\n" + text,
    "qualified names": lambda text: re.sub(r"(?<=extends )Base|(?<=@)Tag", r"demo.shapes.\g<0>", text),
}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_clean_result(page, form):
    result = read(SAVED[form](PAGES[page]))
    assert (result.declared, result.warnings) == (CLEAN, ())


def test_windows_1252_keeps_its_letters():
    page = html(8).replace("Holds shapes", "Café €").encode("windows-1252")
    assert read(page).declared.description.startswith("Café €")


@pytest.mark.parametrize("release", [8, 25])
@pytest.mark.parametrize(
    ("charset", "words"),
    [
        ("Shift_JIS", "棚の表示"),  # the second byte of 表 is a backslash
        ("EUC-JP", "棚の表示"),
        ("GBK", "货架"),
        ("Big5", "貨架"),
        ("EUC-KR", "선반"),
        ("windows-1251", "Полка"),
        ("KOI8-R", "Полка"),
        ("ISO-8859-2", "Półka"),
    ],
)
def test_a_declared_charset_is_honoured(release, charset, words):
    page, count = re.subn("(?i)charset=utf-8", f"charset={charset}", html(release).replace("Holds", words))
    assert count
    # An editor that saves the page again as UTF-8 leaves the declaration as it was.
    for data in (page.encode(charset, "xmlcharrefreplace"), page.encode()):
        declared = read(data).declared
        assert (declared, declared.description.split()[0]) == (CLEAN, words)


@pytest.mark.parametrize("padding", ["{}", "{}  ", "  {}"])
def test_an_inherited_list_that_lost_its_heading_is_no_description(padding):
    lines = ["public class A", "A thing.", padding.format("Base.Inner, Base.Other"), "public void f()"]
    assert read("\n".join(lines)).declared.description == "A thing."


def test_an_inherited_list_does_not_describe_the_last_row_of_a_summary():
    rows = [
        "Modifier and Type | Method and Description |",
        "void |",
        "f() Reads, writes |",
        "void |",
        "g() |",
    ]
    declared = read("\n".join(["public class A", *rows, "clone, equals, wait"])).declared
    assert [method.description for method in declared.methods] == ["Reads, writes", ""]


def test_a_single_file_web_archive():
    head = (
        b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n'
        b"--b\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
    )
    assert read(head + quopri.encodestring(html(17).encode()) + b"\r\n--b--\r\n").declared == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("public enum Unit".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("<html><head><title>404 Not Found</title></head><body></body></html>", "title is '404 Not Found'"),
        ("403 Forbidden\nnginx", "no class declaration in this page, which begins '403 Forbidden'"),
    ],
    ids=range(5),
)
def test_what_is_no_page_is_refused_with_the_cause(content, cause):
    assert cause in refusal(content)

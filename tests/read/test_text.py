import re

import pytest

from pagebind.model.diagnostics import InputError
from support.javadoc import RELEASES, copied, html, read, refusal

SCRAPED = """\
@Name(value="lamp") public class Lamp extends Pointer
Example:
public void example()
Constructor and Description |
---|
Lamp(double watts,
long hours)
Makes one.
|
Modifier and Type | Method and Description |
---|---|
protected void |
dim(int steps) |
Light |
shine()
Calls
reset() first.
|
static Lamp |
spare(Lamp other) |
address, asBuffer, close
public Lamp(@Cast(value="double") double watts, long hours)
Part of the public Java API
of lamps.@ByRef public static Lamp spare(@ByRef Lamp other)
in class Baseprotected void dim(int steps)
Copyright © 2024."""


def signatures(declared):
    return sorted(member.signature for member in declared.constructors + declared.methods)


def test_scraped_text_merges_its_summary_and_glued_details():
    page = read(SCRAPED)
    lamp = page.declared
    assert (lamp.package, lamp.fields, page.warnings, page.complete) == (None, (), (), False)
    assert [(each.name, each.modifiers, len(each.annotations)) for each in lamp.methods] == [
        ("spare", ("public", "static"), 1),
        ("dim", ("protected",), 0),
        ("shine", ("public",), 0),
    ]
    assert lamp.constructors[0].params[0].annotation("Cast").get() == "double"
    assert lamp.constructors[0].description == "Makes one."


@pytest.mark.parametrize(
    ("name", "constructors", "methods"),
    [
        ("BCELossImpl", 4, "forward options options pretty_print reset"),
        ("SELUImpl", 4, "forward options options pretty_print reset"),
        ("ThresholdImpl", 4, "forward options options pretty_print reset"),
        ("KLDivLossReduction", 6, "get0 get0 get1 get1 get2 get2 get3 get3 put put put put put"),
        ("TripletMarginLossOptions", 3, "eps getPointer margin p position reduction swap"),
    ],
)
def test_the_reference_pages_lose_no_member(shared, name, constructors, methods):
    page = read((shared / f"pages/text/{name}.txt").read_bytes())
    assert (len(page.declared.constructors), page.warnings) == (constructors, ())
    assert sorted(method.name for method in page.declared.methods) == methods.split()


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", ["Shelf", "Unit", "Shape", "Note"])
def test_only_a_summary_or_only_details_is_read_with_a_warning(release, name):
    content, whole = copied(release, name), read(html(release, name)).declared
    summary = re.compile(r"^[\w ]+ Summary\s*$", re.M).search(content, content.index("public ")).start()
    details = re.compile(r"^[\w ]+ Details?\s*$", re.M).search(content, summary).start()
    for part, cause in (
        (content[:details], "no details"),
        (content[:summary] + content[details:], "no summary"),
    ):
        page = read(part)
        assert signatures(page.declared) == signatures(whole)
        fields = page.declared.fields + page.declared.constants
        assert {each.name for each in fields} == {each.name for each in whole.fields + whole.constants}
        [warning] = page.warnings
        assert cause in warning.message and "may be incomplete" in warning.message


@pytest.mark.parametrize("content", [copied(8), copied(25), copied(11, "Shape"), SCRAPED], ids=range(4))
def test_no_cut_page_silently_becomes_a_smaller_class(content):
    whole = read(content).declared
    for length in range(1, len(content), 7):
        try:
            page = read(content[:length])
        except InputError:
            continue
        assert page.declared == whole or page.warnings, content[:length][-80:]


@pytest.mark.parametrize("content", [copied(8), copied(17)], ids=["8", "17"])
def test_a_cut_declaration_is_refused_with_its_line(content):
    start = content.index("public final")
    cut = content[: content.index("shape", start)]
    assert refusal(cut).startswith(f"page:{cut.count(chr(10)) + 1}: the declaration is cut short")
    assert "in a declaration" in refusal(cut + content[content.index("\nof", start) :])


def test_a_cut_row_is_refused():
    assert refusal(SCRAPED[: SCRAPED.index("steps")]).startswith("page:13: the declaration is cut short")


def test_a_summary_that_contradicts_its_details_is_refused():
    message = refusal(SCRAPED.replace("static Lamp |", "static Bulb |"))
    assert "conflict in the return type of Lamp.spare(Lamp): Bulb here, but Lamp at page:" in message


def test_a_copied_package_page_is_passed_over():
    assert read("Package demo.shapes\nClass Summary\nClass\tDescription\nShelf\tHolds shapes.\n") is None


def test_a_page_that_lost_its_top_is_not_taken_for_its_nested_class():
    content = copied(8)
    assert "no class declaration" in refusal(content[content.index("Nested Class Summary") :])


def test_links_above_a_field_are_no_declaration():
    content = copied(8).replace("Constant Field Values\n", "rows\nsizes\n")
    assert content != copied(8)
    assert read(content).declared == read(html(8)).declared


def test_details_pasted_twice_add_no_member():
    content = copied(17)
    assert read(content + content[content.index("Field Details") :]).declared == read(html(17)).declared


def test_the_summary_tells_constants_from_fields():
    content = copied(11, "Unit").replace("Enum Constant Detail", "Field Detail")
    assert read(content).declared == read(html(11, "Unit")).declared

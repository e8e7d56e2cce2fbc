"""JDK 6 and Dokka. These fixtures are written in their markup, and are not their output."""

import re

import pytest

from support.javadoc import FIXTURES, declarations, read, refusal

JDK6 = (FIXTURES / "written/jdk6.html").read_text()
DOKKA = (FIXTURES / "written/dokka.html").read_text()
JDK6_FORMS = {
    "as written": JDK6,
    "saved by a browser": re.sub(r"</?[A-Z]\w*| [A-Z]+=", lambda markup: markup[0].lower(), JDK6),
    "in Japanese": re.sub(r"<B>[\w ]+ (Summary|Detail)</B>", "<B>見出し</B>", JDK6)
    .replace("Deprecated.", "推奨されていません。")
    .replace("Returns:", "戻り値:"),
}


@pytest.mark.parametrize("form", JDK6_FORMS)
def test_jdk_6(form):
    tide = read(JDK6_FORMS[form]).declared
    assert declarations(tide) == [
        '@Tag(value="vector<int>") public enum Tide implements Cloneable',
        "Enum Constants",
        "public static final Tide EBB",
        "public static final Tide USUAL",
        "public <T> List<T> sort(T[] boats, int... berths) throws IOException",
        "Deprecated. public double depth()",
    ]
    assert (tide.package, tide.description) == ("demo.sea", "A state of the sea.")
    assert ([each.name for each in tide.fields], tide.inherited_names("Enum")) == (
        ["USUAL"],
        ("name", "ordinal"),
    )
    sort, depth = (method.doc for method in tide.methods)
    assert (sort.body, sort.params) == ("Orders the boats.", (("boats", "those afloat"),))
    assert (sort.returns, sort.throws) == ("their order", (("IOException", "in fog"),))
    assert (depth.body, depth.deprecated) == ("In metres.", "Use a chart.")


def test_a_page_of_jdk_6_that_lost_members_is_refused():
    top = JDK6[: JDK6.index('<A NAME="depth()">')]
    assert "cut short" in refusal(top)
    assert "its summary lists 4 members, and its details 3" in refusal(top + "</HTML>")


def test_dokkas_kotlin_becomes_java():
    page = read(DOKKA)
    tide = page.declared
    assert declarations(tide) == [
        "public enum Tide",
        "Enum Constants",
        "public static final Tide EBB",
        "public static final Tide FLOOD",
        "private final String label",
        "public final List<? extends Boat> sort(Boat[] boats, int[] berths)",
        "public final void turn(Comparable<?> when, Boolean default_)",
    ]
    sort = tide.methods[0]
    assert (tide.package, sort.returns.package, sort.params[0].type.package) == (
        "demo.sea",
        "java.util",
        "demo.port",
    )
    assert (tide.constants[0].description, sort.doc.params) == ("Going out.", (("boats", "those afloat"),))
    assert page.warnings == ()


def test_a_kotlin_member_that_java_cannot_spell_is_left_out_with_a_warning():
    page = read(DOKKA.replace(">turn</a>", ">turns at noon</a>"))
    [warning] = page.warnings
    assert [method.name for method in page.declared.methods] == ["sort"]
    assert "turns at noon" in warning.message and "is left out" in warning.message

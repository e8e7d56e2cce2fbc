import pytest

from pagebind.model.declarations import Constant, Type
from pagebind.read.declaration_page import print_page
from support.javadoc import declaration_page, read, refusal


def member(line, header="public class A"):
    declared = read(declaration_page(header, line)).declared
    [found] = declared.fields + declared.constructors + declared.methods
    return found


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"\t\"\\\101\u00e9\ud83d\ude00"', '\t"\\Aé\U0001f600'),
        (r"'\''", 39),
        ("(byte)0x7f", 127),
        ("-5L", -5),
        ("1.0E-6f", 1e-6),
        ("-1.0/0.0", Constant("NEGATIVE_INFINITY")),
        ("0.0/0.0", Constant("NaN")),
        ("java.lang.annotation.RetentionPolicy.RUNTIME", Constant("RUNTIME")),
        ("int[].class", Type("int", dimensions=1)),
        ("org.demo.presets.torch.class", Type("torch")),
        ('{"one"}', "one"),
        ('{"", "two"}', ("", "two")),
    ],
)
def test_annotation_values(written, value):
    assert member(f"@A({written}) int x").annotation("A").get() == value


@pytest.mark.parametrize(
    ("written", "package", "name"),
    [
        ("java.util.Map.Entry", "java.util", "Map.Entry"),
        ("org.demo.kNone", "org.demo", "kNone"),
        ("demo.loss_t", "demo", "loss_t"),
        ("torch.ScalarType", None, "torch.ScalarType"),
        ("org.demo.global.torch.ScalarType", "org.demo.global", "torch.ScalarType"),
        ("Outer<String>.Inner", None, "Outer.Inner"),
    ],
)
def test_a_qualified_name_is_split(written, package, name):
    type_ = member(f"{written} x", "@Properties(inherit=torch.class) public class A").type
    assert (type_.package, type_.name) == (package, name)


def test_type_annotations_and_receivers_are_no_part_of_a_signature():
    method = member("public native void f(@X A this, final List<@X String> a, String @X [] b);")
    assert (method.signature, method.modifiers) == ("f(List, String[])", ("public",))


def test_a_class_header():
    declared = read(declaration_page("public non-sealed class A extends Object implements B, C")).declared
    assert (declared.modifiers, declared.extends) == (("public", "non-sealed"), None)
    assert declared.interfaces == (Type("B"), Type("C"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("void f(int)", "expected the parameter's name in a declaration, found ')'"),
        ("void f(int a", "the declaration is cut short: expected ')'"),
        ("void f() { }", "expected nothing more"),
        ("void ../../f()", "expected the member's name"),
        ("B()", "B has no return type, and is no constructor of A"),
        ("@A(x=1, x=2) int y", "@A gives an argument twice"),
        ("A<" * 33 + "A" + ">" * 33 + " x", "brackets nest deeper than the limit of 32"),
        ("@A(" * 5000, "brackets nest deeper than the limit of 32"),
        ("int " + "x" * 1001, "a name is over the limit of 1000 characters"),
    ],
    ids=range(9),
)
def test_a_bad_line_of_a_declaration_page(line, message):
    assert refusal(declaration_page("public class A", line)).startswith(f"page:4: {message}")


def test_every_bad_line_is_reported():
    message = refusal(declaration_page("class A", "void f()", "void f()", "Methods", "void g"))
    assert message.splitlines() == [
        "page:5: f is already declared on line 4",
        "page:7: the declaration is cut short: expected '('",
    ]


def test_a_later_format_is_refused():
    assert "has format 2, and this pagebind reads format 1" in refusal("pagebind declaration page, format 2")


@pytest.mark.parametrize(
    ("written", "spelled", "annotations"),
    [
        ("byte @Maybe [] x", "byte[]", ["Maybe"]),
        ('String @A("[") [] @B [] x', "String[][]", ["A"]),
        ("java.util.Map.@Maybe Entry<K, V> x", "Map.Entry<K, V>", ["Maybe"]),
        ("T extends Number[] x", "T[]", []),
        ("T extends Number & Comparable<T> @Maybe [][] x", "T[][]", ["Maybe"]),
        ("List<T extends Number[]> x", "List<T[]>", []),
        ("List<? extends Number[]> x", "List<? extends Number[]>", []),
    ],
)
def test_an_array_keeps_its_brackets_past_annotations_and_bounds(written, spelled, annotations):
    field = member(written)
    assert (str(field.type), [each.name for each in field.annotations]) == (spelled, annotations)


@pytest.mark.parametrize("note", ["", " (not exhaustive)", " (nicht erschöpfend)"])
def test_a_permits_list_may_have_a_note(note):
    declared = read(declaration_page(f"public sealed class A extends B permits C, D.E{note}")).declared
    assert (declared.modifiers, declared.extends.name) == (("public", "sealed"), "B")


def test_a_slip_in_an_inherited_list_is_an_error():
    page = declaration_page("class A", "Methods inherited from class B: first second, third")
    assert refusal(page) == "page:4: expected the name of an inherited member, found 'first second'"


def test_a_class_that_extends_its_namesake_keeps_the_bases_package():
    declared = read(declaration_page("public class lib extends demo.presets.lib")).declared
    assert read(print_page(declared)).declared.extends.package == "demo.presets"

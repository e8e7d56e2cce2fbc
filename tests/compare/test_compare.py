import pytest

from pagebind.compare import compare
from support.releases import api_of, options, page, tag, variant

TAGS = [tag(name) for name in ("kNone", "kMean", "kSum")]


@pytest.fixture
def diff(tmp_path):
    def changes(old, new):
        found = compare(api_of(tmp_path / "old", old), api_of(tmp_path / "new", new))
        return [(c.cls, (d := c.difference).verb, d.subject, d.name, d.breaking) for c in found]

    return changes


def optional(namespace):
    return page(f'@Name("{namespace}::optional<double>") public class DoubleOptional extends Pointer')


def test_std_in_place_of_c10_is_no_change(diff):
    def release(namespace):
        cast = f'@Cast("{namespace}::optional<torch::ExpandingArray<2> >*") Sizes'
        default = (
            f'@ByRef(nullValue="{namespace}::optional<double>({namespace}::nullopt)") DoubleOptional scale'
        )
        return [
            *TAGS,
            variant("Reduction", "kNone", "kMean", namespace=namespace),
            optional(namespace),
            options("AOptions", size=cast),
            page("public class A", f"public void run({default})"),
        ]

    assert diff(release("c10"), release("std")) == []


@pytest.mark.parametrize(
    ("old", "new"), [("DoublePointer", "DoubleOptional"), ("DoubleOptional", "DoublePointer")]
)
def test_an_option_that_becomes_optional_or_plain(diff, old, new):
    found = diff(
        [optional("c10"), options("AOptions", beta=old)], [optional("std"), options("AOptions", beta=new)]
    )
    assert found == [("AOptions", "changed", "option", "beta", True)]


def test_options_added_removed_and_recast(diff):
    old = options("AOptions", gone="DoublePointer", size='@Cast("torch::ExpandingArray<2>*") LongPointer')
    new = options("AOptions", size='@Cast("torch::ExpandingArray<3>*") LongPointer', fresh="DoublePointer")
    assert set(diff([old], [new])) == {
        ("AOptions", "removed", "option", "gone", True),
        ("AOptions", "changed", "option", "size", True),
        ("AOptions", "added", "option", "fresh", False),
    }


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (("kNone", "kMean", "kSum"), [("added", "kSum", False)]),
        (("kNone", "kSum", "kMean"), [("changed", "kMean", True), ("added", "kSum", False)]),
        (("kNone",), [("removed", "kMean", True)]),
    ],
)
def test_alternatives_are_reported_once_and_break_when_they_move(diff, tags, expected):
    user = options("AOptions", reduction="Reduction")
    found = diff(
        [*TAGS, user, variant("Reduction", "kNone", "kMean")], [*TAGS, user, variant("Reduction", *tags)]
    )
    assert found == [("Reduction", verb, "alternative", name, breaking) for verb, name, breaking in expected]


def test_a_renamed_class_is_one_change(diff):
    def release(name, namespace):
        return [
            *TAGS,
            variant(name, "kNone", "kSum", namespace=namespace),
            options("AOptions", reduction=name),
        ]

    found = diff(release("loss_reduction_t", "c10"), release("LossReduction", "std"))
    assert found == [("LossReduction", "renamed", "class", "LossReduction", True)]


def test_a_method_that_moved_to_a_new_base_is_no_break(diff):
    old = [page("public class A extends Pointer", "public void run()", "public A gain(double setter)")]
    base = page("public class Base extends Pointer", "public void run()", "public Base gain(double setter)")
    assert diff(old, [page("public class A extends Base"), base]) == [
        ("A", "added", "base", "Base", False),
        ("Base", "added", "class", "Base", False),
    ]


def test_an_inherited_change_is_listed_for_the_base_alone(diff):
    child = page("public class A extends Base")
    found = diff([child, page("public class Base", "public void run()")], [child, page("public class Base")])
    assert found == [("Base", "removed", "method", "run", True)]


def test_leaving_a_base_loses_its_methods(diff):
    base = page("public class Base", "public void run()")
    assert diff([base, page("public class A extends Base")], [base, page("public class A")]) == [
        ("A", "removed", "base", "Base", True),
        ("A", "removed", "method", "run", True),
    ]


def test_namesakes_in_two_packages_are_told_apart(diff):
    kept = page("public class Store", "public void open()", package="org.a")
    other = page("public class Store", "public void close()", package="org.a.gloo")
    assert diff([kept], [kept, other]) == [("Store", "added", "class", "Store", False)]


@pytest.mark.parametrize(
    ("old", "new", "subject", "breaking"),
    [
        ("public A(int n)", "public A(int n, int m)", "constructor", True),
        ("public int run()", "public long run()", "method", True),
        ("public void run()", "public int run()", "method", False),
        ("public Base run()", "public A run()", "method", False),
        ("public static void run()", "public void run()", "method", True),
        ("public void run()", "protected void run()", "method", True),
        ("public void run()", "public void run() throws IOException", "method", True),
        ("public void run(int[] n)", "public void run(int... n)", "method", False),
        ("public void run(List<A> n)", "public void run(List<Base> n)", "method", True),
        ("public void run(int n)", "public void run(int count)", "method", False),
        ("public int size", "public long size", "field", True),
    ],
)
def test_a_changed_member(diff, old, new, subject, breaking):
    base = page("public class Base")
    found = diff(*([base, page("public class A extends Base", member)] for member in (old, new)))
    assert [(verb, what, breaks) for _, verb, what, _, breaks in found] == [("changed", subject, breaking)]


def test_a_renamed_parameter_breaks_keyword_callers_of_a_bound_class(diff):
    heading = '@Namespace("torch::nn") public class A extends Pointer'
    found = diff([page(heading, "public void run(int n)")], [page(heading, "public void run(int count)")])
    assert found == [("A", "changed", "method", "run", True)]

"""Real output of five JDKs, as HTML, as saved by a browser and as copied from one, gives the same classes."""

import re

import pytest

from pagebind.read import Pages
from pagebind.read.declaration_page import print_page
from support.javadoc import FIXTURES, RELEASES, copied, declarations, html, read, refusal

PAGES = [
    (release, path.stem) for release in RELEASES for path in sorted(FIXTURES.glob(f"copied/jdk{release}/*"))
]

# Written from the Java sources.
EXPECTED = {
    "Shelf": r"""
        @Note(count=7, letter=113, on=true, tags={@Tag(value="x"), @Tag(marks={1, -2}, value="y")},
            type=String.class, unit=INCH, value="a \"quoted\"  <shelf> \u00e9 \\ */", weight=2.5)
            public abstract class Shelf<T extends Shape & Comparable<T>> extends Base
            implements Shape, Cloneable
        public static final int LIMIT
        protected Map<String, List<? extends T>> rows
        @Deprecated public long[][] sizes
        public Shelf()
        protected Shelf(@Tag(value="label") String label, int... widths) throws IOException
        @Tag(marks=3, value="map") public <R extends Number, S> List<R> map(Map<? super T, R[]> table,
            @Tag(value="lambda") S lambda) throws IOException, IllegalStateException
        public abstract void add(T shape)
        public final void add(T shape, int at)
        public static Shelf.Slot of(double[]... rows)
        Deprecated. public void clear()
        public double area()""",
    "Shelf.Slot": """
        public static final class Shelf.Slot
        public Slot(int index)
        public Shelf.Slot next()""",
    "Base": """
        @Deprecated public class Base
        public int id
        public Base()
        public void reset()
        public void reset(boolean hard)
        public String label()""",
    "Broken": """
        public class Broken extends Exception""",
    "Shape": """
        public interface Shape extends Serializable, AutoCloseable
        public static final double EPSILON
        public double area()
        public default boolean isEmpty()
        public static Shape point()""",
    "Unit": """
        public enum Unit implements Cloneable
        Enum Constants
        public static final Unit METRE
        @Tag(value="old") public static final Unit INCH
        public static Unit[] values()
        public static Unit valueOf(String name)
        public double metres()""",
    "Tag": """
        @Documented public @interface Tag
        public String value()
        public int[] marks() default {}""",
    "Note": """
        @Documented @Retention(value=RUNTIME) @Target(value={TYPE, METHOD}) public @interface Note
        public String value() default "none"
        public double weight() default 0.5
        public long count() default 1
        public Tag[] tags() default @Tag(value="t")
        public Class<?> type() default Object.class
        public Unit unit() default METRE
        public char letter() default 97
        public boolean on() default false""",
    "Point": """
        public record Point<L>(double x, L[] labels) implements Solid
        public Point(double x, L... labels)
        public static Point<String> origin()
        public final String toString()
        public final int hashCode()
        public final boolean equals(Object o)
        public double x()
        public L[] labels()""",
    "Solid": """
        public sealed interface Solid""",
}


@pytest.mark.parametrize("source", [html, copied])
@pytest.mark.parametrize(("release", "name"), PAGES)
def test_every_layout_gives_what_the_source_declares(source, release, name):
    page = read(source(release, name))
    expected = [line.strip() for line in EXPECTED[name].replace("\n" + " " * 12, " ").strip().splitlines()]
    assert declarations(page.declared) == expected
    assert page.declared.package == "demo.shapes"
    assert page.declared == read(html(21, name)).declared == read(print_page(page.declared)).declared
    assert not page.warnings or name == "Solid"  # as text, an empty interface could be a cut page


@pytest.mark.parametrize("release", RELEASES)
def test_a_page_saved_by_a_browser(release):
    assert read((FIXTURES / f"saved/jdk{release}.html").read_bytes()).declared == read(html(21)).declared


@pytest.mark.parametrize("source", [html, copied])
@pytest.mark.parametrize("release", RELEASES)
def test_descriptions_inherited_names_and_positions(source, release):
    content = source(release)
    shelf = read(content).declared
    assert shelf.description.startswith('Holds shapes in a row. A second sentence has code & "quotes".')
    described = {method.signature: method.description for method in shelf.methods}
    assert described["add(T)"] == "Adds one. Calls add(int) when full."
    assert described["add(T, int)"] == ""
    assert described["area()"] == "The area."
    assert shelf.inherited_names("Base") == ("label", "reset")
    assert shelf.inherited_names("Shape", "field") == ("EPSILON",)
    line = content.split("\n")[shelf.fields[0].position.line - 1]
    assert "public static final" in line and "LIMIT" in line


@pytest.mark.parametrize("release", RELEASES)
def test_mentioned_types_keep_their_packages(release):
    shelf = read(html(release)).declared
    assert (shelf.extends.package, shelf.fields[1].type.package) == ("demo.shapes", "java.util")
    assert read(print_page(shelf)).declared.fields[1].type.package == "java.util"


@pytest.mark.parametrize("release", RELEASES)
def test_other_pages_are_passed_over_by_name_and_by_content(release):
    site = FIXTURES / f"jdk{release}"
    warnings = []
    names = [declared.name for declared in Pages([site], warnings.append).all()]
    assert (sorted(names), warnings) == (sorted(name for each, name in PAGES if each == release), [])
    for other in ("index", "overview-tree", "demo/shapes/package-summary", "demo/shapes/class-use/Broken"):
        assert read((site / f"{other}.html").read_bytes()) is None


@pytest.mark.parametrize("release", RELEASES)
def test_html_that_lost_members_is_refused(release):
    page = html(release)
    for length in range(500, len(page) - 20, 997):
        assert "cut short" in refusal(page[:length])
    closed_again = page[: page.index("METHOD DETAIL")] + "--></body></html>"
    assert "its summary lists 11 members, and its details 5" in refusal(closed_again)


@pytest.mark.parametrize(("release", "name"), PAGES)
def test_no_heading_needs_to_be_english(release, name):
    words = r"(?<=>)[^<>]*\b(?:Summary|Details?|inherited from|Enum Constants?|Modifier and Type)\b[^<>]*"
    page = html(release, name)
    translated = read(re.sub(words, "見出し", page).replace('"class in ', '"Klasse in ')).declared
    assert print_page(translated) == print_page(read(page).declared)


def test_a_nested_class_inherited_from_a_class_in_lower_case():
    page = html(17).replace(
        "methods-inherited-from-class-demo.shapes.Base", "nested-classes-inherited-from-class-x"
    )
    page, count = re.subn(
        r"(nested-classes-inherited-from-class-x.*?)Base</a></h3>\s*<code>.*?</code>",
        r"\1lib</a></h3><code>lib.FILE</code>",
        page,
    )
    assert (count, read(page).declared.inherited_names("lib", "class")) == (1, ("lib.FILE",))

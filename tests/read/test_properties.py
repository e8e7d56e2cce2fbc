import contextlib

from hypothesis import given, settings, strategies as st

from pagebind.model.declarations import (
    Annotation,
    Class,
    Constant,
    Field,
    Method,
    Parameter,
    Type,
    TypeParameter,
)
from pagebind.model.diagnostics import InputError
from pagebind.read.declaration_page import print_page
from support.javadoc import copied, html, read


def few(items, least=0):
    return st.lists(items, min_size=least, max_size=2).map(tuple)


def unique(items, key):
    return st.lists(items, max_size=3, unique_by=key).map(tuple)


names = st.sampled_from(["lambda", "x", "größe", "$a", "def", "record", "_1", "Methods", "value"])
type_names = st.sampled_from(["A", "kNone", "Map.Entry", "torch.ScalarType", "T"])
texts = st.text() | st.sampled_from(
    ['"""', "*/", "{{ x }}", "../..", "\\", "\\u0022", "\n", "\u00a0\u200b", ";"]
)
types = st.recursive(
    st.builds(Type, type_names, dimensions=st.integers(0, 2), package=st.sampled_from([None, "org.a.b"])),
    lambda inner: st.builds(
        Type,
        type_names,
        few(
            inner
            | st.builds(Type, st.just("?"), bound=st.tuples(st.sampled_from(["extends", "super"]), inner))
        ),
    ),
    max_leaves=3,
)


def annotations_of(values):
    arguments = st.dictionaries(names, values, max_size=2).map(lambda found: tuple(sorted(found.items())))
    return st.builds(Annotation, st.sampled_from(["Cast", "Name"]), arguments)


values = st.recursive(
    texts
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.builds(Constant, names)
    | st.builds(Type, type_names),
    lambda inner: annotations_of(inner) | few(inner, least=2),
    max_leaves=3,
)
annotations = unique(annotations_of(values), lambda annotation: annotation.name)
common = {
    "annotations": annotations,
    "modifiers": st.sampled_from([(), ("public",), ("protected", "static", "final")]),
}
generics = few(st.builds(TypeParameter, names, few(types)))
parameters = few(st.builds(Parameter, names, types, annotations=annotations))
classes = st.builds(
    Class,
    name=st.just("Outer.A"),
    package=st.sampled_from([None, "demo", "org.demo"]),
    type_parameters=generics,
    extends=st.none() | types,
    interfaces=few(types),
    fields=unique(st.builds(Field, name=names, type=types, **common), lambda field: field.name),
    constructors=unique(st.builds(Method, name=st.just("A"), params=parameters), lambda each: each.signature),
    methods=unique(
        st.builds(
            Method,
            name=names,
            returns=types,
            params=parameters,
            throws=few(types),
            type_parameters=generics,
            deprecated=st.booleans(),
            **common,
        ),
        lambda method: method.signature,
    ),
    **common,
)


@given(classes)
def test_printing_then_parsing_returns_the_declaration(declared):
    page = print_page(declared)
    assert read(page).declared == declared
    assert print_page(read(page).declared) == page


PAGES = [html(8), html(25), html(11, "Note"), copied(8), copied(17, "Note"), copied(25, "Unit")]
PAGES.append(print_page(read(html(21)).declared))
fragments = st.sampled_from(
    [
        *"()<>{}@\"'\\|,.=?\n\t\0\ue000\ue001",
        "public ",
        "class ",
        "<!--",
        "</div>",
        "<pre>",
        "\nMethod Detail\n",
    ]
)
edits = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 5, 40, 900]), fragments | st.text(max_size=4))


@settings(max_examples=300)
@given(st.integers(0, len(PAGES) - 1), st.lists(edits, min_size=1, max_size=6))
def test_a_mutated_page_gives_a_result_or_a_diagnostic(index, changes):
    content = PAGES[index]
    for place, length, inserted in changes:
        start = int(place * len(content))
        content = content[:start] + inserted + content[start + length :]
    page = None
    with contextlib.suppress(InputError):
        page = read(content)
    if page:
        assert read(print_page(page.declared)).declared == page.declared

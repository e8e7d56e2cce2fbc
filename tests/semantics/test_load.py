import pytest

from pagebind.model.diagnostics import InputError
from pagebind.semantics.entries import Semantics
from pagebind.semantics.load import load_semantics

DOUBLE = """format = 2

[operation.double]
doc = "Twice the input."
signature = "input: Tensor"
body = "input * 2"
"""
ONE_MORE = "[operation.double1d]\nextends = 'double'"


@pytest.fixture
def load(tmp_path):
    def load(*layers):
        paths = []
        for number, text in enumerate(layers):
            path = tmp_path / str(number) / "family.toml"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            paths.append([path])
        return load_semantics(paths, Semantics)

    return load


def faults(load, text):
    with pytest.raises(InputError) as caught:
        load(text)
    return [(fault.position.line, fault.message) for fault in caught.value.diagnostics]


def test_an_entry_knows_its_family_and_line(load):
    entry = load(DOUBLE).operations["double"]
    assert (entry.family, entry.position.line, entry.body.position.line) == ("family", 3, 6)


def test_a_later_layer_replaces_an_entry(load):
    assert load(DOUBLE, DOUBLE.replace("* 2", "* 3")).operations["double"].body.text == "input * 3"


@pytest.mark.parametrize("saved", [DOUBLE.replace("\n", "\r\n").encode(), b"\xef\xbb\xbf" + DOUBLE.encode()])
def test_windows_files_give_the_same_entry(load, saved):
    entry = load(saved).operations["double"]
    assert (entry.body.text, entry.body.position.line) == ("input * 2", 6)


def test_every_fault_is_reported_with_its_line(load):
    text = '''format = 2

[module.Twice]
doc = """
[not.a.table]
signature = 1
"""
checks = [
    { require = "True", message = "]" },
]
signatur = "size: int"
repr = 3

[module.Twice.forward]
signature = "input: Tensr"

[modul.Other]
'''
    assert faults(load, text) == [
        (11, "unknown key 'signatur' in module.Twice; did you mean signature?"),
        (12, "module.Twice.repr must be a string"),
        (14, "module.Twice.forward needs the key 'body'"),
        (15, "unknown type 'Tensr'; did you mean Tensor?"),
        (17, "unknown section 'modul'; did you mean module?"),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (DOUBLE.replace("format = 2", ""), 1, "must start with `format = 2`"),
        (DOUBLE.replace("format = 2", "format = 3"), 1, "format 3 is not known"),
        (DOUBLE.replace('"input * 2"', "input"), 6, "not TOML"),
        (DOUBLE.replace("doc = ", "doc =\xa0"), 4, "found a NO-BREAK SPACE"),
        (DOUBLE.replace('"input * 2"', "“input * 2”"), 6, "found a LEFT DOUBLE QUOTATION MARK"),
        (DOUBLE.encode("utf-16"), 0, "not UTF-8"),
        (DOUBLE.replace("input * 2", "import os"), 6, "cannot hold Import"),
        (DOUBLE.replace("input * 2", "input.__class__"), 6, "cannot reach __class__"),
        (DOUBLE.replace("input * 2", "input *"), 6, "invalid syntax"),
        (DOUBLE.replace("input: Tensor", "a: int, a: int"), 5, "repeated"),
        (DOUBLE.replace("operation.double", 'operation."../double"'), 3, "not a Python name"),
        (DOUBLE.replace("operation.double", "operation.lambda"), 3, "not a Python name"),
        (DOUBLE.replace("input * 2", "twice = input * 2"), 6, "cannot hold Assign; write one expression"),
        (DOUBLE.replace("input * 2", "input; input"), 6, "expected one expression"),
        (DOUBLE + "each = [{ d = 1 }]", 7, "unknown key 'each'"),
        (DOUBLE + "ranks = [1, 2]", 7, "needs a name of its own"),
        (DOUBLE + "ranks = 2", 7, "ranks must list numbers"),
        (DOUBLE.replace("input: Tensor", "d: int") + "ranks = [2]", 5, "d is the rank"),
        (DOUBLE + "abstract = 'yes'", 7, "must be true or false"),
        (DOUBLE + "extends = ['a']", 7, "the name of one entry"),
        (DOUBLE + "[operation.other]\nextends = 'duoble'", 8, "did you mean double"),
        (DOUBLE + "extends = 'double'", 7, "there is no operation double to extend"),
        (DOUBLE + "[module.M]\ndoc = '.'\nprepare = 'x = 1'", 9, "prepare must be a table"),
        (
            DOUBLE + "[operation.doubleNd]\nextends = 'double'\nranks = [1]\n" + ONE_MORE,
            10,
            "already defined",
        ),
    ],
)
def test_bad_files_name_the_cause(load, text, line, cause):
    ((found_line, message),) = faults(load, text)
    assert found_line == line
    assert cause in message


def test_ranks_give_an_entry_each_with_d_worked_out(load):
    text = """format = 2
[module.PadNd]
ranks = [1, 3]
doc = "Pads {d} dimensions."
prepare.sizes = "expand(sizes, 2 * d)"
forward = { signature = "input: Tensor, by: int = d", body = "padNd_twice(input, (1 - d) ** 2, self.d)" }
repr = "{d + 1} of {sizes}"

[options."ns::PadNdOptions<d>"]
ranks = [2]
defaults = "sizes"
functions = ["padNd"]
"""
    semantics = load(text)
    assert list(semantics.modules) == ["Pad1d", "Pad3d"]
    module = semantics.modules["Pad3d"]
    assert (module.doc, module.prepare.text) == ("Pads 3 dimensions.", "sizes = expand(sizes, 6)")
    assert module.forward.body.text == "pad3d_twice(input, (1 - 3) ** 2, self.d)"
    assert (module.forward.signature.get("by").default.text, module.repr.text) == ("3", 'f"4 of {sizes}"')
    assert semantics.options["ns::PadNdOptions<2>"].functions == ("pad2d",)


FAMILY = """format = 2
[module.Heir]
extends = "_Base"
doc = "An heir."
transient = ["b"]
forward.body = "input + 1"

[module._Base]
abstract = true
transient = ["a"]
forward.signature = "input: Tensor"
forward.body = "input"
"""


def test_an_heir_merges_tables_and_replaces_lists(load):
    (heir,) = load(FAMILY).modules.values()
    assert (heir.transient, heir.forward.signature.names) == (("b",), ("input",))
    assert (heir.forward.body.text, heir.forward.body.position.line) == ("input + 1", 6)


def test_an_inherited_fault_is_reported_where_it_is_written(load):
    assert faults(load, FAMILY.replace(": Tensor", ": Tensr")) == [
        (11, "unknown type 'Tensr'; did you mean Tensor?")
    ]


def test_a_circle_of_heirs_is_a_fault(load):
    found = faults(load, FAMILY + 'extends = "Heir"')
    assert [(line, "in a circle" in message) for line, message in found] == [(3, True), (13, True)]


def test_an_entry_may_extend_the_one_that_it_replaces(load):
    later = 'format = 2\n[operation.double]\nextends = "double"\nbody = "input + input"'
    entry = load(DOUBLE, later).operations["double"]
    assert (entry.doc, entry.body.text) == ("Twice the input.", "input + input")


def test_cases_go_with_the_entry_that_they_were_written_for(load):
    with_cases = DOUBLE + '[cases.double]\ninputs = ["normal(N)"]'
    assert list(load(with_cases, "format = 2").cases) == ["double"]
    assert load(with_cases, DOUBLE).cases == {}

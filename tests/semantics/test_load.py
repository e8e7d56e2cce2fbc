import pytest

from pagebind.model.diagnostics import InputError
from pagebind.semantics.load import load_semantics

DOUBLE = """format = 1

[operation.double]
doc = "Twice the input."
signature = "input: Tensor"
body = "input * 2"
"""


@pytest.fixture
def load(tmp_path):
    def load(*layers):
        paths = []
        for number, text in enumerate(layers):
            path = tmp_path / str(number) / "family.toml"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            paths.append([path])
        return load_semantics(paths)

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
    text = '''format = 1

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
        (DOUBLE.replace("format = 1", ""), 1, "must start with `format = 1`"),
        (DOUBLE.replace("format = 1", "format = 2"), 1, "format 2 is not known"),
        (DOUBLE.replace('"input * 2"', "input"), 6, "not TOML"),
        (DOUBLE.encode("utf-16"), 0, "not UTF-8"),
        (DOUBLE.replace("input * 2", "import os"), 6, "cannot hold Import"),
        (DOUBLE.replace("input * 2", "input.__class__"), 6, "cannot reach __class__"),
        (DOUBLE.replace("input * 2", "input *"), 6, "invalid syntax"),
        (DOUBLE.replace("input: Tensor", "a: int, a: int"), 5, "repeated"),
        (DOUBLE.replace("operation.double", 'operation."../double"'), 3, "not a Python name"),
        (DOUBLE.replace("operation.double", "operation.lambda"), 3, "not a Python name"),
        (DOUBLE + 'each = [{ d = 1 }]\nreturns = "$e"', 7, "cannot fill"),
        (DOUBLE + "each = [{ d = 1 }, { d = 2 }]", 3, "already defined"),
    ],
)
def test_bad_files_name_the_cause(load, text, line, cause):
    ((found_line, message),) = faults(load, text)
    assert found_line == line
    assert cause in message


def test_each_repeats_an_entry(load):
    text = DOUBLE.replace("operation.double", 'operation."times$n"').replace("* 2", "* $n")
    text += 'private = "$hidden"\neach = [{ n = 2, hidden = true }, { n = 3, hidden = false }]'
    entries = load(text).operations.values()
    assert [(entry.name, entry.body.text, entry.private) for entry in entries] == [
        ("times2", "input * 2", True),
        ("times3", "input * 3", False),
    ]

import json

from click.testing import CliRunner

from pagebind.cli import main
from support.releases import options, write


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def test_parse_json_of_the_five_pages(shared):
    document = json.loads(run("parse", shared / "pages" / "text", "--json").stdout)
    classes = {cls["name"]: cls for cls in document["classes"]}
    assert document["format"] == 1
    assert {name: cls["kind"] for name, cls in classes.items()} == {
        "BCELossImpl": "module",
        "SELUImpl": "module",
        "ThresholdImpl": "module",
        "TripletMarginLossOptions": "options",
        "KLDivLossReduction": "variant",
    }
    assert classes["KLDivLossReduction"]["alternatives"] == ["kNone", "kBatchMean", "kSum", "kMean"]
    assert {option["name"]: option["type"] for option in classes["TripletMarginLossOptions"]["options"]} == {
        "margin": "DoublePointer",
        "p": "DoublePointer",
        "eps": "DoublePointer",
        "swap": "BoolPointer",
        "reduction": "LossReduction",
    }
    (forward,) = (method for method in classes["BCELossImpl"]["methods"] if method["name"] == "forward")
    assert (forward["returns"], forward["static"]) == ("Tensor", False)
    assert [(param["name"], param["type"]) for param in forward["params"]] == [
        ("input", "Tensor"),
        ("target", "Tensor"),
    ]
    assert classes["SELUImpl"]["extends"] == "SELUImplCloneable"


def test_parse_text(tmp_path):
    write(tmp_path, [options("AOptions", size='@Cast("torch::ExpandingArray<2>*") LongPointer')])
    assert run("parse", tmp_path).stdout == (
        "class org.bytedeco.pytorch.AOptions extends Pointer\n"
        "  kind         options\n"
        "  C++          torch::nn::AOptions\n"
        "  constructor  AOptions(Pointer p)  [cast]\n"
        "  constructor  AOptions()\n"
        "  option       LongPointer size()  [int[2]]\n"
    )


def test_diff_exits_1_only_for_a_break(tmp_path):
    old = write(tmp_path / "old", [options("AOptions", p="DoublePointer")])
    new = write(tmp_path / "new", [options("AOptions", p="DoublePointer", eps="DoublePointer")])
    same, forward, back = run("diff", old, old), run("diff", old, new), run("diff", new, old, "--json")
    assert (same.exit_code, same.stdout) == (0, "No changes.\n")
    assert (forward.exit_code, forward.stdout.splitlines()[1]) == (
        0,
        "  compatible  added option DoublePointer eps",
    )
    assert back.exit_code == 1
    assert json.loads(back.stdout) == {
        "format": 1,
        "breaking": True,
        "changes": [
            {
                "class": "AOptions",
                "package": "org.bytedeco.pytorch",
                "change": "removed",
                "subject": "option",
                "name": "eps",
                "breaking": True,
                "old": "DoublePointer eps",
                "new": None,
                "reason": None,
            }
        ],
    }


def test_what_lossy_text_leaves_out_is_no_change(shared, root):
    for text in sorted((shared / "pages" / "text").iterdir()):
        (committed,) = (root / "specs/pytorch/pages").rglob(text.name)
        assert run("diff", text, committed).stdout == run("diff", committed, text).stdout == "No changes.\n"


def test_diff_names_the_bad_input_on_both_sides(tmp_path):
    result = run("diff", tmp_path / "first.jar", tmp_path / "second.jar")
    assert (result.exit_code, result.stdout) == (2, "")
    assert [name in result.stderr for name in ("first.jar", "second.jar")] == [True, True]

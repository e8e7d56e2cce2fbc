"""`verify` passes a generated package, and fails for each kind of fault that is put into one."""

import shutil

import pytest

STUB = "__init__.pyi"
FAULTS = [
    (STUB, "def listen(", "def lissen(", "listen(Shop.Listener) is on the page, but neither in the stub"),
    (STUB, "def weight(", "def mass(", "mass is in the stub, but not in the jar"),
    (STUB, "label: str", "string: str", "find(String) is on the page, but neither in the stub with these"),
    (STUB, "day: Shop.Day", "day: int", "is_(day), on line"),
    (STUB, "def size(self) -> int", "def size(self) -> str", "size(), on line"),
    (STUB, "text: str | None", "text: str", "note(String) is static, deprecated or nullable on the page"),
    (STUB, "def close(self)", "@staticmethod\n    def close()", "is not static in the jar"),
    (STUB, "LIMIT: Final[int]", "LIMIT: Final[str]", "LIMIT has another type in the jar"),
    (STUB, "amount: float, /) -> float", "amount: bool, /) -> bool", "price(double) is on the page"),
    (STUB, "class Till(", "class Tiller(", "Shop.Till: it has a page, but is neither in the stubs"),
    ("REPORT.md", "`audit()`", "`other()`", "audit() is on the page"),
    ("stock/__init__.py", "stock.Shelf", "stock.Item", "the package gives com.acme.shop.stock.Item for it"),
    ("lambda_/__init__.py", "lambda.Box", "lambda.Crate", "Box: it does not load"),
]


@pytest.fixture(scope="module")
def verify(python):
    return lambda out, *flags, **variables: python(
        out, "-m", "pagebind", "verify", "--against", "specs", "--package", "shop", *flags, **variables
    )


@pytest.fixture(scope="module")
def faulty(out, verify, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    shutil.copytree(out / "shop", folder / "shop", ignore=shutil.ignore_patterns("__pycache__"))
    for name, old, new, _ in FAULTS:
        path = folder / "shop" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return verify(folder)


def test_a_generated_package_has_no_difference(out, verify):
    run = verify(out)
    assert (run.returncode, run.stdout.splitlines()[0].split()) == (0, ["11", "classes"]), run.stdout
    assert verify(out, "--only", "Item").stdout.split()[:2] == ["1", "classes"]


@pytest.mark.parametrize("message", [fault[-1] for fault in FAULTS])
def test_each_fault_is_found(faulty, message):
    assert faulty.returncode == 1
    assert message in faulty.stdout


def test_a_class_whose_dependency_is_absent_is_named_as_unchecked(out, library, verify):
    run = verify(out, SHOP_CLASSPATH=str(library.shop))
    assert run.returncode == 0
    assert run.stdout.startswith("not checked in the JVM: shop needs the Java class org.units.Weight for")


def test_a_class_path_without_the_library_is_bad_input(out, library, verify):
    run = verify(out, SHOP_CLASSPATH=str(library.units))
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)


def test_a_selection_is_verified_as_far_as_it_goes(library, pagebind, verify, tmp_path):
    pagebind(
        "generate",
        "--pages",
        library.pages,
        "--classpath",
        library.shop,
        "--only",
        "Shelf",
        "--out",
        tmp_path,
    )
    run = verify(tmp_path)
    assert (run.returncode, run.stdout.split()[:2]) == (0, ["2", "classes"])
    assert verify(tmp_path, "--only", "Item").stdout.split()[:2] == ["1", "classes"]
    run = verify(tmp_path, "--only", "Box")
    assert (run.returncode, run.stderr) == (2, "error: --only: shop was generated without these\n")

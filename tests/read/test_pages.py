"""Paths, selection, merging and limits."""

import json
import zipfile

import pytest

from pagebind.model.declarations import Type
from pagebind.model.diagnostics import InputError
from pagebind.read import Pages, limits
from pagebind.read.declaration_page import print_page
from pagebind.read.store import store_pages
from support.javadoc import FIXTURES, copied, declaration_page, html, read


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        for name, content in files.items():
            (tmp_path / ".".join(name.rsplit("_", 1))).write_text(content, encoding="utf-8")
        return tmp_path

    return write


def jar_of(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def faults(action):
    with pytest.raises(InputError) as caught:
        action()
    return str(caught.value).splitlines()


def test_every_source_of_the_fixtures_merges_without_conflict():
    sources = [FIXTURES / name for name in ("copied", "saved", "jdk8", "jdk11", "jdk17", "jdk25")]
    assert Pages(sources, lambda warning: None).all() == Pages([FIXTURES / "jdk21"]).all()


def test_what_one_source_lacks_is_no_conflict(folder):
    full = declaration_page("@A @B(x=1) public class C extends D", "@E public static int f(@F int a)")
    bare = declaration_page("@B(y=2) class C", "void g()", "int f(int a)", package=None)
    [merged] = Pages([folder(a_txt=full, b_txt=bare)]).all()
    expected = full.replace("x=1", "x=1, y=2") + "\nvoid g()"
    assert merged == read(expected).declared


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("extends D", "extends E", "base class of C: E here, but D"),
        ('"x"', '"y"', 'annotations of C.f(int): @A(value="y") here, but @A(value="x")'),
        ("long f", "int f", "return type of C.f(int): int here, but long"),
        ("int a", "int b", "parameter names of C.f(int): b here, but a"),
        ("public long", "protected long", "modifier of C.f(int): protected here, but public"),
    ],
)
def test_two_stated_values_that_differ_are_a_conflict(folder, old, new, what):
    page = declaration_page("public class C extends D", '@A("x") public long f(int a)')
    root = folder(a_txt=page, b_txt=page.replace(old, new))
    [fault] = faults(Pages([root]).all)
    assert fault.startswith(f"{root}/b.txt:") and f"conflict in the {what} at {root}/a.txt:" in fault


def test_overloads_that_differ_only_by_package_or_bound_stay_apart(folder):
    lines = ["void f(java.sql.Date a)", "void f(java.util.Date b)", "<T extends A> T g(T c)", "<T> T g(T d)"]
    root = folder(a_txt=declaration_page("class C", *lines), b_txt=declaration_page("class C", *lines[::-1]))
    [merged] = Pages([root]).all()
    assert [method.params[0].name for method in merged.methods] == ["a", "b", "c", "d"]
    assert read(print_page(merged)).declared.methods[0].params[0].type.package == "java.sql"


def test_one_simple_name_in_two_packages(folder):
    pages = Pages(
        [folder(**{f"{name}_txt": declaration_page("class C", package=f"x.{name}") for name in "ab"})]
    )
    first, second = pages.find("C")
    assert pages.find("x.b.C") == (second,)
    assert pages.resolve(Type("C"), first) is first
    assert pages.resolve(Type("C", package="x.b"), first) is second
    assert pages.resolve(Type("C", package="x.c"), first) is None
    root = folder(c_txt=declaration_page("class C", package=None))
    assert "names no package, and C is in x.a and x.b" in faults(Pages([root]).all)[0]


def test_every_bad_page_of_a_batch_is_reported(folder):
    root = folder(Shelf_html=html(8), Cut_html=html(8)[:5000], Empty_txt="", notes_md="not a page")
    found = faults(Pages([root, root / "absent.html"]).all)
    assert [line.removeprefix(f"{root}/").split(":")[0] for line in found] == [
        "Cut.html",
        "Empty.txt",
        "absent.html",
    ]


def test_renamed_pages_are_found_by_what_they_declare(folder):
    pages = Pages([folder(saved_HTML=html(17), Base_TXT=copied(8, "Unit"))])
    assert pages.names() == ("Shelf", "Unit")
    assert pages.find("Base") == ()


def test_selection_does_not_touch_other_pages(tmp_path, folder):
    entries = {"demo/Shelf.html": html(8), "demo/Base.html": html(8, "Base")[:4000]}
    jar = jar_of(tmp_path / "docs.JAR", entries)
    for path in (jar, folder(Shelf_html=html(8), Base_html=entries["demo/Base.html"])):
        pages = Pages([path])
        assert [declared.name for declared in pages.select(["demo.shapes.Shelf"])] == ["Shelf"]
        assert faults(lambda pages=pages: pages.select(["shelv"]))[0].endswith("did you mean Shelf?")
        assert "Base.html" in faults(pages.all)[0]


def test_paths_without_class_pages(tmp_path):
    assert "holds no Javadoc pages" in faults(Pages([tmp_path]).all)[0]
    assert "no class pages" in faults(Pages([FIXTURES / "jdk8/index.html"]).all)[0]


def test_damaged_jars(tmp_path):
    jar = jar_of(tmp_path / "docs.jar", {"Shelf.html": html(8)})
    data = jar.read_bytes()
    jar.write_bytes(data[:1000])
    assert faults(Pages([jar]).all) == [f"{jar}: not a jar, or one that is damaged or cut short"]
    jar.write_bytes(data[:1000] + bytes(50) + data[1050:])
    assert faults(Pages([jar]).all)[0].startswith(f"{jar}!/Shelf.html: cannot be read")


def test_a_page_past_the_limit_is_refused_unread(tmp_path):
    page = tmp_path / "Big.html"
    with page.open("wb") as stream:
        stream.truncate(limits.PAGE_BYTES + 1)
    assert faults(Pages([page]).all) == [f"{page}: the page is over the limit of 64 MB"]


@pytest.mark.parametrize("limit", ["PAGE_BYTES", "JAR_BYTES", "PAGES_PER_PATH"])
def test_a_jar_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    jar = jar_of(tmp_path / "docs.jar", {"Shelf.html": html(8), "Base.html": html(8, "Base")})
    monkeypatch.setattr(limits, limit, 1)
    assert "the limit of" in faults(Pages([jar]).all)[0]


def test_the_committed_pages_are_as_import_writes_them(root):
    for path in (root / "specs/pytorch/pages").rglob("*.txt"):
        assert print_page(read(path.read_bytes()).declared) == path.read_text()


def test_the_committed_pages_hold_the_reference_api(root, shared):
    pages = Pages([shared / "pages/text", root / "specs/pytorch/pages"])
    for line in (shared / "api/pytorch-2.1.2-1.5.10.jsonl").read_text().splitlines():
        facts = json.loads(line)
        [declared] = pages.find(facts["name"])
        assert declared.extends.name == facts["extends"]
        assert [
            (
                str(member.returns),
                [(each.name, str(each.type), len(each.annotations)) for each in member.params],
            )
            for member in declared.constructors + declared.methods
        ] == [
            (
                member.get("returns", "None"),
                [(each["name"], each["type"], len(each.get("annotations", ()))) for each in member["params"]],
            )
            for member in facts["constructors"] + facts["methods"]
        ]


@pytest.mark.parametrize("release", ["1.10.2", "1.12.1"])
def test_a_published_jar_is_read_whole(jar, jar_classes, release):
    classes = jar_classes(release)
    members = sum(len(each.constructors + each.methods + each.fields + each.constants) for each in classes)
    with zipfile.ZipFile(jar(release)) as archive:
        names = [name for name in archive.namelist() if name.startswith("org/") and "-" not in name]
        pages = (archive.read(name) for name in names if name.endswith(".html"))
        headings = [page.count(b"\n<h4>") for page in pages]
    assert (len(classes), members) == (len(headings), sum(headings))
    assert [each.name for each in classes if read(print_page(each)).declared != each] == []


def test_the_counts_of_release_1_12(jar_classes):
    classes = jar_classes("1.12.1")
    assert (len(classes), sum(len(each.constructors + each.methods) for each in classes)) == (1648, 15645)
    [selu] = (each for each in classes if each.name == "SELUImpl")
    assert selu.annotation("Namespace").get() == "torch::nn"


@pytest.mark.parametrize(
    "name", ["license.txt", "COPYING.txt", "legal/jquery.txt", "THIRD-PARTY.txt", "ReleaseNotes.html"]
)
def test_a_document_beside_the_pages_is_passed_over(tmp_path, name):
    text = "Terms of use\n\nAny class of user may copy this, and the error of a copy is theirs.\n"
    entries = {"Shelf.html": html(17), name: f"<html><body>{text}</body></html>" if ".html" in name else text}
    jar = jar_of(tmp_path / "docs.jar", entries)
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(tmp_path / "site")
    for path in (jar, tmp_path / "site"):
        warnings = []
        assert ([each.name for each in Pages([path], warnings.append).all()], warnings) == (["Shelf"], [])
    assert name in faults(Pages([tmp_path / "site" / name]).all)[0]


def test_another_file_is_passed_over_with_a_warning_unless_it_may_be_a_lost_page(folder):
    root = folder(Shelf_html=html(17), todo_txt="Buy milk", License_html=html(17, "Base"))
    warnings = []
    assert [each.name for each in Pages([root], warnings.append).all()] == ["Base", "Shelf"]
    assert list(map(str, warnings)) == [f"{root}/todo.txt: not a Javadoc page; it is passed over"]
    folder(License_html="<html><title>404 Not Found</title></html>", Unit_txt="Buy milk")
    found = faults(Pages([root], warnings.append).all)
    assert [line.split(":")[0] for line in found] == [f"{root}/License.html", f"{root}/Unit.txt"]


def test_tensor_and_the_free_functions_survive_import(jar, tmp_path):
    classes = Pages([jar("2.1.2")]).select(["Tensor", "TensorBase", "org.bytedeco.pytorch.global.torch"])
    store_pages(classes, tmp_path, prune=False)
    stored = Pages([tmp_path]).all()
    assert (len(stored), stored) == (3, classes)
    with zipfile.ZipFile(jar("2.1.2")) as archive:
        for before, after in zip(classes, stored, strict=True):
            page = archive.read(before.position.file.partition("!/")[2])
            assert len(after.fields + after.constructors + after.methods) == page.count(b"member-signature")
            assert (packages(after), after.inherited) == (packages(before), before.inherited)


def packages(declared):
    own = (None, declared.package, "java.lang")  # a declaration page imports neither
    return [None if each.package in own else each.package for each in declared.mentioned_types()]


def test_the_committed_pages_are_those_of_the_jar(root, jar):
    committed = Pages([root / "specs/pytorch/pages"]).all()
    assert Pages([jar("2.1.2")]).select(each.qualified_name for each in committed) == committed


@pytest.mark.parametrize("library", ["libcommons-lang3-java", "libjsoup-java"])
def test_debians_javadoc_is_read_whole(installed, library):
    site = installed(f"/usr/share/doc/{library}/api", f"{library}-doc")
    pages = [path.read_bytes() for path in site.glob("org/**/[A-Z]*.html") if "class-use" not in path.parts]
    signatures = sum(page.count(b'"member-signature"') or page.count(b"\n<h4>") for page in pages)
    classes = Pages([site]).all()
    members = sum(len(each.constructors + each.methods + each.fields + each.constants) for each in classes)
    assert (len(classes), members) == (len(pages), signatures)

from collections import Counter

import pytest

from pagebind.classify import classify, with_needs
from pagebind.model.diagnostics import InputError
from pagebind.read import Pages
from support.releases import api_of, options, page, tag, variant, write
from support.specs import PROFILE


@pytest.fixture(scope="module")
def api(root):
    return classify(Pages([root / "specs/pytorch/pages"]).all(), PROFILE)


def roles(members):
    return {member.signature: member.role for member in members}


def test_the_committed_pages_have_130_modules(api):
    kinds = Counter(cls.kind for cls in api)
    assert (kinds["module"], kinds["variant"], kinds["tag"], kinds["optimizer"]) == (130, 17, 40, 7)
    assert {api[name].kind for name in ("Module", "Conv2dImplBase", "Conv2dImplCloneable")} == {"module_base"}
    assert (api["ASMoutput"].kind, api["PackedSequence"].kind) == ("struct", "other")


def test_roles_of_a_module(api):
    cls = api["ThresholdImpl"]
    assert roles(cls.constructors) == {
        "ThresholdImpl(Pointer)": "cast",
        "ThresholdImpl(Module)": "downcast",
        "ThresholdImpl(double, double)": "values",
        "ThresholdImpl(ThresholdOptions)": "options",
    }
    assert roles(cls.methods) == {
        "forward(Tensor)": "forward",
        "reset()": "method",
        "pretty_print(Pointer)": "print",
        "options()": "getter",
        "options(ThresholdOptions)": "setter",
    }


@pytest.mark.parametrize(
    ("name", "field", "holds"),
    [
        ("Conv2dOptions", "stride", "int[2]"),
        ("Conv2dOptions", "padding", "variant<int[2], kValid, kSame>"),
        ("ConstantPad3dOptions", "padding", "int[6]"),
        ("AdaptiveMaxPool3dOptions", "output_size", "optional<int>[3]"),
        ("FractionalMaxPool3dOptions", "output_size", "optional<int[3]>"),
        ("FractionalMaxPool3dOptions", "output_ratio", "optional<float[3]>"),
        ("AdamOptions", "betas", "tuple<float, float>"),
        ("GELUOptions", "approximate", "string"),
        ("UnflattenOptions", "namedshape", "vector<tuple<string, int>>"),
        ("Conv1dImpl", "weight", "tensor"),
    ],
)
def test_what_a_field_holds(api, name, field, holds):
    assert {each.name: str(each.value) for each in api.fields(api[name])}[field] == holds


def test_default_arguments(api):
    longest = max(api["MultiheadAttentionImpl"].methods, key=lambda method: len(method.params))
    assert [(param.name, param.default, param.omittable) for param in longest.params[2:5]] == [
        ("value", None, False),
        ("key_padding_mask", "torch::Tensor{}", True),
        ("need_weights", None, False),
    ]


def test_inheritance_is_resolved(api):
    cls = api["Conv2dImpl"]
    assert [link.name for link in api.lineage(cls)] == [
        "Conv2dImpl",
        "Conv2dImplBase",
        "Conv2dImplCloneable",
        "Module",
    ]
    owners = {method.signature: api[method.owner].name for method in api.methods(cls)}
    assert (owners["reset()"], owners["eval()"]) == ("Conv2dImplBase", "Module")
    assert (cls.missing_base, api.options_of(cls).name) == ("Pointer", "Conv2dOptions")


def test_an_alternative_without_a_getter_is_found_by_its_setter(api):
    assert [item.name for item in api["TransformerActivation"].items] == ["kReLU", "kGELU", "TensorMapper"]


@pytest.mark.parametrize(
    ("members", "role"),
    [
        (["public A(long size)", "public A position(long position)"], "allocator"),
        (["public A(long size)"], "values"),
        (['public A(@Cast("int64_t") long size)', "public A position(long position)"], "values"),
    ],
)
def test_long_size_is_an_allocator_only_without_a_cast_beside_position(tmp_path, members, role):
    api = api_of(tmp_path, [page("public class A extends Pointer", *members)])
    assert api["A"].constructors[0].role == role


def test_kinds_do_not_depend_on_java_names(tmp_path):
    api = api_of(
        tmp_path,
        [
            tag("kA"),
            variant("choice_t", "kA", "kUnlisted"),
            options("Knobs", cpp="torch::nn::KnobOptions<2>", gain="DoublePointer"),
            page('@Name("torch::nn::ModuleHolder<torch::nn::X>") public class Box extends Pointer'),
            page(
                '@Namespace("torch::nn") public class X extends Module', "public Tensor forward(Tensor input)"
            ),
            page("public class PlainOptions", "public Builder builder()", package="org.other"),
        ],
    )
    kinds = {"kA": "tag", "choice_t": "variant", "Knobs": "options", "Box": "holder", "X": "module"}
    assert {cls.name: cls.kind for cls in api} == kinds | {"PlainOptions": "other"}
    assert [item.name for item in api["choice_t"].items] == ["kA", "kUnlisted"]
    assert api["Box"].items[0].cls == api["X"].key


def test_one_simple_name_in_two_packages(tmp_path):
    api = api_of(
        tmp_path,
        [
            page("public class Store", package="org.a.gloo"),
            page("public class Store", package="org.a"),
            page("public class Near extends Store", package="org.a.gloo"),
            page("public class Far extends org.a.gloo.Store", package="org.a"),
        ],
    )
    assert (api["org.a.Store"].identifier, api["org.a.gloo.Store"].identifier) == ("Store", "gloo_Store")
    assert api["Near"].bases == api["Far"].bases == ("org.a.gloo.Store",)


def test_circular_inheritance_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"A\.txt.*circular: A extends B extends A"):
        api_of(tmp_path, [page("public class A extends B"), page("public class B extends A")])


def needed(path, name):
    pages = Pages([path])
    return classify(with_needs(pages.select([name]), pages.resolve, PROFILE), PROFILE)


def test_a_module_needs_its_bases_options_variants_and_tags(root):
    names = {cls.name for cls in needed(root / "specs/pytorch/pages", "BCELossImpl")}
    assert names >= {
        "BCELossImplCloneable",
        "Module",
        "BCELossOptions",
        "LossReduction",
        "kSum",
        "TensorVector",
    }
    assert "kBatchMean" not in names


def test_a_container_does_not_need_every_module(root):
    assert [cls.name for cls in needed(root / "specs/pytorch/pages", "SequentialImpl").of_kind("module")] == [
        "SequentialImpl"
    ]


def test_needs_reach_type_arguments(tmp_path):
    write(
        tmp_path,
        [
            page("public class A", "public List<? extends B> all()"),
            page("public class B"),
            page("public class C"),
        ],
    )
    assert [cls.name for cls in needed(tmp_path, "A")] == ["A", "B"]


@pytest.mark.parametrize("release", ["1.10.2-1.5.7", "1.12.1-1.5.8"])
def test_a_selection_from_a_jar_stays_small(shared, release):
    api = needed(shared / "pages" / f"pytorch-{release}-javadoc.jar", "KLDivLossImpl")
    assert [cls.name for cls in api.of_kind("module")] == ["KLDivLossImpl"]
    assert len(api.classes) < 60
    fields = {field.name: str(field.value) for field in api.options_of(api["KLDivLossImpl"]).fields}
    assert fields == {"reduction": "variant<kNone, kBatchMean, kSum, kMean>", "log_target": "bool"}


FUNCTIONS = ('public static int open(@Cast("char*") BytePointer path)', "public static final int LIMIT")


def test_a_class_of_free_functions_is_global(tmp_path):
    configuration = '@Properties(global="x.Calls", helper="x.Aids") public class Setup implements InfoMapper'
    variable = ("public static int level()", "public static void level(int setter)")
    pages = [
        page(configuration, "public void map(InfoMap infoMap)", package="x"),
        page("public class Aids extends Setup", "public static int twice(int n)", package="x"),
        page("public class Calls extends Aids", "public Calls()", *variable, package="x"),
        page("public class Alone extends Absent", *FUNCTIONS),
        page('@Platform(include="a.h") public class Written', "public static int sum(int a, int b)"),
        page("@Properties(inherit=Setup.class) public class Statics extends Pointer", *FUNCTIONS),
        page("public class Heir extends Absent", "public Heir(Pointer p)", *FUNCTIONS),
        page("public class global extends Absent", "public static int max(@Nullable Integer a)"),
    ]
    api = api_of(tmp_path, pages)
    assert [cls.name for cls in api.of_kind("global")] == ["Alone", "Written", "Calls"]
    assert [field.name for field in api["Calls"].fields] == ["level"]


@pytest.mark.parametrize(
    ("jar", "name"),
    [("pytorch-2.1.2", "torch"), ("presets/lz4", "lz4"), ("presets/fftw", "fftw3"), ("presets/hdf5", "hdf5")],
)
def test_the_presets_global_classes(shared, jar, name):
    namesakes = Pages((shared / "pages").glob(f"{jar}-*.jar")).find(name)
    [found] = classify(namesakes, PROFILE).of_kind("global")
    assert found.key.endswith(f".global.{name}")
    assert [cls.kind for cls in classify([found.declaration], PROFILE)] == ["global"]

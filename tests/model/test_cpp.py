import pytest
from hypothesis import given, strategies as st

from support.specs import PROFILE

normalise, parse_type = PROFILE.spelling.normalise, PROFILE.spelling.parse


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("c10::optional<at::Tensor>", "std::optional<torch::Tensor>"),
        (
            "torch::optional<std::tuple<torch::Tensor, torch::Tensor> >",
            "std::optional<std::tuple<torch::Tensor,torch::Tensor>>",
        ),
        ("c10::variant<torch::enumtype::kSum>", "std::variant<torch::enumtype::kSum>"),
        ("::c10::Device", "torch::Device"),
        ("torch::ExpandingArray<3*2>*", "torch::ExpandingArray<6>*"),
        ("at::IntArrayRef", "torch::ArrayRef<int64_t>"),
        (
            "torch::OrderedDict<std::string, at::Tensor>::Item",
            "torch::OrderedDict<std::string,torch::Tensor>::Item",
        ),
        (
            "std::function<at::Tensor(at::Tensor const &)>",
            "std::function<torch::Tensor(const torch::Tensor&)>",
        ),
        ("unsigned  long long&&", "unsigned long long&&"),
    ],
)
def test_each_type_has_one_spelling(text, spelling):
    assert normalise(text) == spelling
    assert parse_type(spelling) == parse_type(text)


@pytest.mark.parametrize(
    "text", ["", "a<", "a<b,>", "a b", "a; int b", 'a<"b">', "a */", "a<" * 5000 + "b" + ">" * 5000]
)
def test_what_is_not_a_type_is_refused(text):
    assert parse_type(text) is None


@given(
    st.lists(
        st.sampled_from(["a", "at::b", "::c", "<", ">", ",", "*", "&", "(", ")", "2", " const ", " long "])
    )
)
def test_normalising_twice_changes_nothing(tokens):
    once = normalise("".join(tokens))
    assert normalise(once) == once

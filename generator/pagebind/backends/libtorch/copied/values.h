// pagebind copies this file into the packages that it generates. Do not edit a copy.
// Converts between tagged values and libtorch's types. The compiler picks each conversion from the type that
// the installed headers declare, so nothing depends on a layout or on the release that the pages describe.
#pragma once

#include <torch/nn.h>

#include <any>
#include <deque>
#include <typeindex>

#pragma GCC visibility push(default)
extern "C" {
#define _Bool bool
#include "interface.h"
#undef _Bool
}
#pragma GCC visibility pop

struct pb_value {
    pb_kind kind = PB_NONE;
    int64_t integer = 0;
    double number = 0;
    std::string text;
    std::vector<pb_value> items;
    std::any object;
};

namespace shim {

using Value = pb_value;
using ModulePointer = std::shared_ptr<torch::nn::Module>;

Value make(pb_kind kind, int64_t integer = 0, std::string text = {});
Value list(std::vector<Value> items);
const Value &expect(const Value &value, pb_kind kind, const char *what);

// Something of Python's that C++ holds. Python lets go of it once this is destroyed.
struct Loan : torch::CustomClassHolder {
    explicit Loan(int64_t number) : number(number) {}
    ~Loan() override;
    const int64_t number;
};

// A Python callable over tensors, through which gradients flow.
struct Callable {
    c10::intrusive_ptr<Loan> loan;
    torch::Tensor call(std::vector<torch::Tensor> inputs) const;
    template <class... Inputs> torch::Tensor operator()(const Inputs &...inputs) const { return call({inputs...}); }
};

template <class T> struct Codec;

template <class T> Value encode(const T &value) { return Codec<T>::encode(value); }
template <class T> T decode(const Value &value) { return Codec<T>::decode(value); }
template <class T> T argument(const Value &arguments, size_t index) { return decode<T>(arguments.items.at(index)); }

#define SHIM_CODEC(Type)                                                                                          \
    template <> struct Codec<Type> {                                                                              \
        static Value encode(const Type &value);                                                                   \
        static Type decode(const Value &value);                                                                   \
    }

SHIM_CODEC(bool);
SHIM_CODEC(std::string);
SHIM_CODEC(torch::Tensor);
SHIM_CODEC(torch::ScalarType);
SHIM_CODEC(ModulePointer);
SHIM_CODEC(torch::nn::AnyModule);

template <std::integral T> struct Codec<T> {
    static Value encode(T value) { return make(PB_INT, static_cast<int64_t>(value)); }
    static T decode(const Value &value) { return static_cast<T>(expect(value, PB_INT, "an integer").integer); }
};

template <std::floating_point T> struct Codec<T> {
    static Value encode(T value) {
        Value result = make(PB_FLOAT);
        result.number = value;
        return result;
    }
    static T decode(const Value &value) {
        return value.kind == PB_INT ? value.integer : expect(value, PB_FLOAT, "a number").number;
    }
};

template <class T> struct Codec<std::optional<T>> {
    static Value encode(const std::optional<T> &value) { return value ? shim::encode(*value) : Value{}; }
    static std::optional<T> decode(const Value &value) {
        return value.kind == PB_NONE ? std::nullopt : std::optional<T>(shim::decode<T>(value));
    }
};

template <class Sequence> struct SequenceCodec {
    static Value encode(const Sequence &values) {
        Value result = make(PB_LIST);
        for (const auto &value : values) result.items.push_back(shim::encode(value));
        return result;
    }
    static Sequence decode(const Value &value) {
        Sequence values;
        for (const Value &item : expect(value, PB_LIST, "a sequence").items)
            values.push_back(shim::decode<typename Sequence::value_type>(item));
        return values;
    }
};
template <class T> struct Codec<std::vector<T>> : SequenceCodec<std::vector<T>> {};
template <class T> struct Codec<std::deque<T>> : SequenceCodec<std::deque<T>> {};

template <class Array, size_t Length, class T> struct ArrayCodec {
    static Value encode(const Array &array) { return shim::encode(std::vector<T>(array->begin(), array->end())); }
    static Array decode(const Value &value) {
        const auto values = shim::decode<std::vector<T>>(value);
        TORCH_CHECK_VALUE(values.size() == Length, "expected ", Length, " values, got ", values.size());
        Array array(int64_t{0});
        std::copy(values.begin(), values.end(), array->begin());
        return array;
    }
};
template <size_t Length, class T>
struct Codec<torch::ExpandingArray<Length, T>> : ArrayCodec<torch::ExpandingArray<Length, T>, Length, T> {};
template <size_t Length, class T>
struct Codec<torch::ExpandingArrayWithOptionalElem<Length, T>>
    : ArrayCodec<torch::ExpandingArrayWithOptionalElem<Length, T>, Length, std::optional<T>> {};

template <class Tuple, class... Items> struct TupleCodec {
    static Value encode(const Tuple &tuple) {
        return std::apply([](const Items &...items) { return list({shim::encode(items)...}); }, tuple);
    }
    static Tuple decode(const Value &value) {
        size_t index = 0;
        return Tuple{argument<Items>(expect(value, PB_LIST, "a tuple"), index++)...};
    }
};
template <class... Items> struct Codec<std::tuple<Items...>> : TupleCodec<std::tuple<Items...>, Items...> {};
template <class A, class B> struct Codec<std::pair<A, B>> : TupleCodec<std::pair<A, B>, A, B> {};

template <class T> struct Codec<torch::OrderedDict<std::string, T>> {
    static Value encode(const torch::OrderedDict<std::string, T> &dict) { return shim::encode(dict.pairs()); }
};

template <class... Inputs> struct Codec<std::function<torch::Tensor(Inputs...)>> {
    using Function = std::function<torch::Tensor(Inputs...)>;
    static Value encode(const Function &function) {
        const Callable *callable = function.template target<Callable>();
        TORCH_CHECK_NOT_IMPLEMENTED(callable || !function, "a function written in C++ cannot be handed to Python");
        return callable ? make(PB_FUNCTION, callable->loan->number) : Value{};
    }
    static Function decode(const Value &value) {
        return std::any_cast<Callable>(expect(value, PB_FUNCTION, "a callable").object);
    }
};

// Tags are empty types, so the type's own name is all there is to go by.
std::string tag_name(const std::type_info &type);
bool names_tag(const Value &value, const std::type_info &type);

template <class T>
    requires std::is_empty_v<T>
struct Codec<T> {
    static Value encode(const T &) { return make(PB_TAG, 0, tag_name(typeid(T))); }
    static T decode(const Value &value) {
        TORCH_CHECK_VALUE(names_tag(value, typeid(T)), "expected ", tag_name(typeid(T)));
        return T{};
    }
};

template <class... Choices> struct Codec<std::variant<Choices...>> {
    using Variant = std::variant<Choices...>;
    static Value encode(const Variant &variant) {
        Value result;
        ((std::holds_alternative<Choices>(variant) ? void(result = shim::encode(std::get<Choices>(variant))) : void()), ...);
        return result;
    }
    static Variant decode(const Value &value) {
        std::optional<Variant> result;
        ((!result && fits<Choices>(value) ? void(result.emplace(shim::decode<Choices>(value))) : void()), ...);
        TORCH_CHECK_VALUE(result, "this libtorch has no alternative '", value.text, "' there");
        return *result;
    }
    template <class T> static bool fits(const Value &value) {
        return std::is_empty_v<T> ? names_tag(value, typeid(T)) : value.kind != PB_TEXT;
    }
};

template <class Holder>
    requires torch::detail::is_module_holder<Holder>::value
struct Codec<Holder> {
    static Value encode(const Holder &holder) {
        return holder.is_empty() ? Value{} : shim::encode<ModulePointer>(holder.ptr());
    }
    static Holder decode(const Value &value) {
        if (value.kind == PB_NONE) return Holder(nullptr);
        return Holder(std::dynamic_pointer_cast<typename Holder::ContainedType>(shim::decode<ModulePointer>(value)));
    }
};

template <> struct Codec<torch::nn::utils::rnn::PackedSequence> {
    using Packed = torch::nn::utils::rnn::PackedSequence;
    static Value encode(const Packed &packed);
    static Packed decode(const Value &value);
};

// Goes over the fields of an object: reads them all, or writes the one that is named.
struct Visitor {
    const Value *name = nullptr;
    const Value *written = nullptr;
    std::vector<Value> read;

    template <class T> void operator()(const char *field, T &member) {
        if (!name) read.push_back(list({make(PB_TEXT, 0, field), encode(member)}));
        else if (name->text == field) member = decode<T>(*written);
    }
};

// What the generated code specialises for each options class and each module.
template <class T> inline constexpr const char *options_name = nullptr;
template <class T> void visit(T &self, Visitor &field);

template <class T>
    requires(options_name<T> != nullptr)
struct Codec<T> {
    static Value encode(T options) {
        Visitor fields;
        shim::visit(options, fields);
        return {PB_OPTIONS, 0, 0, options_name<T>, std::move(fields.read), std::move(options)};
    }
    static T decode(const Value &value) { return std::any_cast<T>(expect(value, PB_OPTIONS, options_name<T>).object); }
};

using Function = Value (*)(const Value &arguments);
struct ModuleClass {
    const char *name;
    void (*visit)(torch::nn::Module &module, Visitor &field);
    void (*reset)(torch::nn::Module &module);
    torch::nn::AnyModule (*any)(const ModulePointer &module);
};
void add_function(const std::string &name, Function function);
void add_module(const std::type_info &type, ModuleClass bound);

template <class T> T &self(const Value &arguments) {
    return dynamic_cast<T &>(*argument<ModulePointer>(arguments, 0));
}

template <class T> void add_options() {
    add_function(options_name<T> + std::string(".set"), [](const Value &given) {
        T options = argument<T>(given, 0);
        Visitor field{&given.items.at(1), &given.items.at(2), {}};
        shim::visit(options, field);
        return encode(options);
    });
}

template <class T> void add_module(const char *name) {
    using torch::nn::AnyModule, torch::nn::Module;
    const auto any = [](const ModulePointer &module) -> AnyModule {
        if constexpr (requires { &T::forward; }) return AnyModule(std::dynamic_pointer_cast<T>(module));
        else TORCH_CHECK_NOT_IMPLEMENTED(false, "libtorch cannot hold a ", module->name(), " inside another module");
    };
    const auto visit = [](Module &module, Visitor &field) { shim::visit(dynamic_cast<T &>(module), field); };
    add_module(typeid(T), {name, visit, [](Module &module) { dynamic_cast<T &>(module).reset(); }, any});
}

template <class T> Value owned(T *module) { return encode(ModulePointer(module)); }

} // namespace shim

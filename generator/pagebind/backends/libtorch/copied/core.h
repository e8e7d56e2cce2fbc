// pagebind copies this file into the packages that it generates. Do not edit a copy.
// The part of the shim that no page describes: the C interface, tensors, gradients, and Module's own methods,
// which carry no annotations. The first unit includes it, because each unit costs a parse of libtorch's headers.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <mutex>
#include <sstream>

#include "values.h"

namespace shim {

using torch::Tensor;
using Tensors = std::vector<Tensor>;

// Never destroyed: Python may free a module after static destructors have run.
struct Registry {
    std::unordered_map<std::string, Function> functions;
    std::unordered_map<std::type_index, ModuleClass> modules;
    std::mutex loans_lock;
    std::vector<int64_t> returned_loans;
    void (*callback)(int64_t, const Value *, Value *) = nullptr;
};

static Registry &registry() {
    static Registry *const only = new Registry;
    return *only;
}

void add_function(const std::string &name, Function function) { registry().functions[name] = function; }
void add_module(const std::type_info &type, ModuleClass bound) { registry().modules[type] = bound; }

static const ModuleClass *class_of(const torch::nn::Module &module) {
    const auto found = registry().modules.find(typeid(module));
    return found == registry().modules.end() ? nullptr : &found->second;
}

Value make(pb_kind kind, int64_t integer, std::string text) { return {kind, integer, 0, std::move(text), {}, {}}; }
Value list(std::vector<Value> items) { return {PB_LIST, 0, 0, {}, std::move(items), {}}; }

const Value &expect(const Value &value, pb_kind kind, const char *what) {
    TORCH_CHECK_TYPE(value.kind == kind, "this libtorch expects ", what, value.kind == PB_NONE ? ", not None" : "");
    return value;
}

Loan::~Loan() {
    const std::lock_guard lock(registry().loans_lock);
    registry().returned_loans.push_back(number);
}

// Conversions.

Value Codec<bool>::encode(const bool &value) { return make(PB_BOOL, value); }
bool Codec<bool>::decode(const Value &value) { return expect(value, PB_BOOL, "a boolean").integer; }

Value Codec<std::string>::encode(const std::string &value) { return make(PB_TEXT, 0, value); }
std::string Codec<std::string>::decode(const Value &value) { return expect(value, PB_TEXT, "a string").text; }

static constexpr std::pair<torch::ScalarType, const char *> DTYPES[] = {
    {torch::kBool, "bool"},    {torch::kByte, "uint8"},    {torch::kChar, "int8"},
    {torch::kShort, "int16"},  {torch::kInt, "int32"},     {torch::kLong, "int64"},
    {torch::kHalf, "float16"}, {torch::kFloat, "float32"}, {torch::kDouble, "float64"},
};

Value Codec<torch::ScalarType>::encode(const torch::ScalarType &value) {
    for (const auto &[type, name] : DTYPES)
        if (type == value) return make(PB_DTYPE, 0, name);
    TORCH_CHECK_TYPE(false, "NumPy has no dtype for ", value);
}

torch::ScalarType Codec<torch::ScalarType>::decode(const Value &value) {
    for (const auto &[type, name] : DTYPES)
        if (value.text == name) return type;
    TORCH_CHECK_TYPE(false, "libtorch has no dtype for ", value.text);
}

Value Codec<Tensor>::encode(const Tensor &value) {
    if (!value.defined()) return {};
    Value result = make(PB_TENSOR, reinterpret_cast<intptr_t>(value.unsafeGetTensorImpl()));
    result.items = {shim::encode(value.scalar_type()), shim::encode(value.sizes().vec()),
                    shim::encode(value._version()), shim::encode(value.requires_grad())};
    result.object = value;
    return result;
}

Tensor Codec<Tensor>::decode(const Value &value) {
    return value.kind == PB_NONE ? Tensor() : std::any_cast<Tensor>(expect(value, PB_TENSOR, "a tensor").object);
}

Value Codec<ModulePointer>::encode(const ModulePointer &value) {
    const ModuleClass *bound = class_of(*value);
    Value result = make(PB_MODULE, reinterpret_cast<intptr_t>(value.get()), bound ? bound->name : "");
    result.object = value;
    return result;
}

ModulePointer Codec<ModulePointer>::decode(const Value &value) {
    return std::any_cast<ModulePointer>(expect(value, PB_MODULE, "a module").object);
}

Value Codec<torch::nn::AnyModule>::encode(const torch::nn::AnyModule &value) {
    return value.is_empty() ? Value{} : shim::encode(value.ptr());
}

torch::nn::AnyModule Codec<torch::nn::AnyModule>::decode(const Value &value) {
    if (value.kind == PB_NONE) return {};
    const auto module = shim::decode<ModulePointer>(value);
    const ModuleClass *bound = class_of(*module);
    TORCH_CHECK_NOT_IMPLEMENTED(bound, "this package was generated without ", module->name());
    return bound->any(module);
}

using Packed = torch::nn::utils::rnn::PackedSequence;

Value Codec<Packed>::encode(const Packed &packed) {
    return shim::encode(Tensors{packed.data(), packed.batch_sizes(), packed.sorted_indices(), packed.unsorted_indices()});
}

Packed Codec<Packed>::decode(const Value &value) {
    const auto parts = shim::decode<Tensors>(value);
    return Packed(parts.at(0), parts.at(1), parts.at(2), parts.at(3));
}

std::string tag_name(const std::type_info &type) {
    const std::string name = c10::demangle(type.name());
    return name.substr(name.rfind(':') + 1);
}

// Python spells kNearestExact "nearest-exact", and kRNN_TANH "rnn_tanh".
bool names_tag(const Value &value, const std::type_info &type) {
    const auto letters = [](const std::string &text) {
        std::string kept;
        for (const unsigned char letter : text)
            if (std::isalnum(letter)) kept += static_cast<char>(std::tolower(letter));
        return kept;
    };
    return value.kind == PB_TEXT && "k" + letters(value.text) == letters(tag_name(type));
}

// Python callables.

static Value call_python(int64_t loan, const Value &arguments) {
    Value results = make(PB_LIST);
    registry().callback(loan, &arguments, &results);
    TORCH_CHECK(!results.items.empty() && results.items[0].kind != PB_ERROR, "a Python callable raised");
    return results.items[0];
}

struct PythonCall : torch::autograd::Function<PythonCall> {
    using Context = torch::autograd::AutogradContext;

    // Python answers with the output, and with a callable that gives the inputs' gradients.
    static Tensor forward(Context *context, int64_t loan, bool recording, at::TensorList inputs) {
        const Value answer = call_python(loan, list({encode(recording), encode(inputs.vec())}));
        const auto &backward = std::any_cast<const Callable &>(answer.items.at(1).object);
        context->saved_data["backward"] = c10::IValue::make_capsule(backward.loan);
        return argument<Tensor>(answer, 0);
    }

    static Tensors backward(Context *context, Tensors grads) {
        const auto loan = context->saved_data["backward"].toCapsule();
        auto results = decode<Tensors>(call_python(static_cast<Loan &>(*loan).number, encode(grads)));
        results.insert(results.begin(), 2, Tensor());
        return results;
    }
};

Tensor Callable::call(Tensors inputs) const {
    return PythonCall::apply(loan->number, torch::GradMode::is_enabled(), at::TensorList(inputs));
}

// Tensors. Python's arrays come as (address, dtype, shape), dense and aligned.

static Tensor over_array(const Value &array, std::function<void(void *)> release = [](void *) {}) {
    void *address = reinterpret_cast<void *>(argument<int64_t>(array, 0));
    const auto options = torch::dtype(argument<torch::ScalarType>(array, 1));
    return torch::from_blob(address, argument<std::vector<int64_t>>(array, 2), std::move(release), options);
}

static void add_tensor_functions() {
    add_function("tensor.borrow", [](const Value &given) {
        const auto loan = c10::make_intrusive<Loan>(argument<int64_t>(given, 1));
        return encode(over_array(given.items.at(0), [loan](void *) {}));
    });
    // Gives the leaf that gradients are taken for, and a copy of it that a module may change in place.
    add_function("tensor.copy", [](const Value &given) {
        Tensor leaf = over_array(given.items.at(0)).clone();
        const bool tracked = argument<bool>(given, 1);
        return encode(Tensors{leaf, tracked ? leaf.requires_grad_().clone() : leaf});
    });
    add_function("tensor.read", [](const Value &given) {
        const Tensor source = argument<Tensor>(given, 0).detach();
        over_array(given.items.at(1)).copy_(source.is_sparse() ? source.to_dense() : source);
        return Value{};
    });
    add_function("tensor.refresh", [](const Value &given) { return encode(argument<Tensors>(given, 0)); });
    // A module's members and its registered tensors are the same objects, so the data is exchanged under them.
    add_function("tensor.set_data", [](const Value &given) {
        Tensor target = argument<Tensor>(given, 0);
        target.requires_grad_(false).set_data(argument<Tensor>(given, 1));
        target.requires_grad_(argument<bool>(given, 2));
        return Value{};
    });
    // The graph is kept: it goes when Python drops the outputs.
    add_function("tensor.grad", [](const Value &given) {
        return encode(torch::autograd::grad(argument<Tensors>(given, 0), argument<Tensors>(given, 1),
                                            argument<Tensors>(given, 2), true, false, true));
    });
}

// Modules.

using torch::nn::Module;

template <class T> static void fill(const Value &given, void (*add)(T &, const std::string &, const Value &)) {
    if (T *container = self<Module>(given).as<T>())
        for (const Value &item : given.items.at(1).items) add(*container, item.items.at(0).text, item.items.at(1));
}

static void add_module_functions() {
    add_function("module.state", [](const Value &given) {
        Module &module = self<Module>(given);
        Visitor fields;
        if (const ModuleClass *bound = class_of(module)) bound->visit(module, fields);
        return list({encode(module.name()), encode(module.is_training()), encode(module.named_parameters(false)),
                     encode(module.named_buffers(false)), encode(module.named_children()), list(fields.read)});
    });
    add_function("module.set", [](const Value &given) {
        Module &module = self<Module>(given);
        Visitor field{&given.items.at(1), &given.items.at(2), {}};
        if (const ModuleClass *bound = class_of(module)) bound->visit(module, field);
        return Value{};
    });
    add_function("module.train", [](const Value &given) {
        self<Module>(given).train(argument<bool>(given, 1));
        return Value{};
    });
    // libtorch's reset() throws when it meets its own names again, so the tables are emptied first.
    add_function("module.reset", [](const Value &given) {
        Module &module = self<Module>(given);
        const bool training = module.is_training();
        module = Module();
        class_of(module)->reset(module);
        module.train(training);
        return Value{};
    });
    add_function("module.clone", [](const Value &given) { return encode(self<Module>(given).clone()); });
    add_function("module.pretty_print", [](const Value &given) {
        std::ostringstream stream;
        self<Module>(given).pretty_print(stream);
        return encode(stream.str());
    });
    // Puts (name, module or tensor) pairs into an empty container.
    add_function("module.fill", [](const Value &given) {
        using namespace torch::nn;
        using Name = const std::string &;
        fill<SequentialImpl>(given, [](SequentialImpl &into, Name name, const Value &item) {
            into.push_back(name, decode<AnyModule>(item));
        });
        fill<ModuleListImpl>(given, [](ModuleListImpl &into, Name, const Value &item) {
            into.push_back(decode<ModulePointer>(item));
        });
        fill<ModuleDictImpl>(given, [](ModuleDictImpl &into, Name name, const Value &item) {
            into.update(std::vector{std::pair{name, decode<ModulePointer>(item)}});
        });
        fill<ParameterListImpl>(given, [](ParameterListImpl &into, Name, const Value &item) {
            into.append(decode<Tensor>(item));
        });
        fill<ParameterDictImpl>(given, [](ParameterDictImpl &into, Name name, const Value &item) {
            into.insert(name, decode<Tensor>(item));
        });
        return Value{};
    });
}

static const bool core_added = (add_tensor_functions(), add_module_functions(), true);

// Calls.

struct Warnings : c10::WarningHandler {
    std::vector<std::string> messages;
    void process(const c10::Warning &warning) override { messages.push_back(warning.msg()); }
};

// PyTorch in the same process shares the generator, so its state is put back.
struct Seeded {
    at::Generator generator = at::detail::getDefaultCPUGenerator();
    Tensor state;
    explicit Seeded(int64_t seed) {
        if (seed < 0) return;
        const std::lock_guard lock(generator.mutex());
        state = generator.get_state();
        generator.set_current_seed(seed);
    }
    ~Seeded() {
        const std::lock_guard lock(generator.mutex());
        if (state.defined()) generator.set_state(state);
    }
};

static Value failure(const char *type, const char *message) {
    Value error = make(PB_ERROR, 0, message);
    error.items = {make(PB_TEXT, 0, type)};
    return error;
}

static Value guarded(const char *name, const Value &arguments, bool recording, int64_t seed) try {
    const auto found = registry().functions.find(name);
    TORCH_CHECK(found != registry().functions.end(), "the shim has no ", name, "; generate the package again");
    const torch::AutoGradMode mode(recording);
    const Seeded seeded(seed);
    return found->second(arguments);
} catch (const c10::IndexError &error) {
    return failure("IndexError", error.what_without_backtrace());
} catch (const c10::ValueError &error) {
    return failure("ValueError", error.what_without_backtrace());
} catch (const c10::TypeError &error) {
    return failure("TypeError", error.what_without_backtrace());
} catch (const c10::NotImplementedError &error) {
    return failure("NotImplementedError", error.what_without_backtrace());
} catch (const c10::Error &error) {
    return failure("RuntimeError", error.what_without_backtrace());
} catch (const std::bad_alloc &error) {
    return failure("MemoryError", error.what());
} catch (const std::exception &error) {
    return failure("RuntimeError", error.what());
} catch (...) {
    return failure("RuntimeError", "libtorch threw something that is not an exception");
}

} // namespace shim

pb_value *pb_new(pb_kind kind, int64_t integer, double number, const char *text, size_t length) {
    auto *value = new pb_value{kind, integer, number, std::string(text, length), {}, {}};
    if (kind == PB_FUNCTION) value->object = shim::Callable{c10::make_intrusive<shim::Loan>(integer)};
    return value;
}

void pb_append(pb_value *list, const pb_value *item) { list->items.push_back(*item); }
void pb_free(pb_value *value) { delete value; }

pb_kind pb_kind_of(const pb_value *value) { return value->kind; }
int64_t pb_integer(const pb_value *value) { return value->integer; }
double pb_number(const pb_value *value) { return value->number; }
size_t pb_count(const pb_value *value) { return value->items.size(); }
pb_value *pb_item(const pb_value *value, size_t index) { return new pb_value(value->items[index]); }

const char *pb_text(const pb_value *value, size_t *length) {
    *length = value->text.size();
    return value->text.data();
}

pb_value *pb_call(const char *name, const pb_value *arguments, bool recording, int64_t seed) {
    shim::Warnings warnings;
    const c10::WarningUtils::WarningHandlerGuard collecting(&warnings);
    pb_value result = shim::guarded(name, *arguments, recording, seed);
    return new pb_value(shim::list({std::move(result), shim::encode(warnings.messages)}));
}

int64_t pb_returned_loan(void) {
    const std::lock_guard lock(shim::registry().loans_lock);
    auto &loans = shim::registry().returned_loans;
    if (loans.empty()) return 0;
    const int64_t loan = loans.back();
    loans.pop_back();
    return loan;
}

void pb_set_callback(void (*callback)(int64_t, const pb_value *, pb_value *)) { shim::registry().callback = callback; }

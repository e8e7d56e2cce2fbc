"""Plans the pages' face over the shim. The value classes are the same as over the kernels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from pagebind.backends.libtorch.surface import CONTAINERS, Bound, Call, Surface
from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.functions import FunctionPlan
from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError, Planner
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.backends.torch_api.pages.plans import ClassPlan, ConstructorPlan, Descriptor, FieldPlan
from pagebind.backends.torch_api.pages.types import class_of, type_of
from pagebind.backends.torch_api.pages.values import VALUE_PLANNERS, plan_from_entry, tuple_of
from pagebind.backends.torch_api.runtime_source import javacpp
from pagebind.model.api import Class, Kind, Parameter
from pagebind.model.literals import quote

_LIBRARY = {"_library": "_library"}
_NO_FAMILY = "other"


class Face:
    def __init__(self, binding: Binding, surface: Surface) -> None:
        self._api = api = binding.api
        self._surface = surface
        self._bound = {bound.cls.key: bound for bound in (*surface.options, *surface.modules)}
        self._entries = {page.key: binding.semantics.modules[name] for name, page in binding.pages.items()}
        self._families = {key: entry.family for key, entry in self._entries.items()}
        for module in api.of_kind("module"):  # a module stands in one file with its options
            members = (member for link in api.lineage(module) for member in link.constructors)
            for member in (member for member in members if member.role == "options"):
                self._families.setdefault(member.params[0].value.cls or "", self._family(module))

    @property
    def planners(self) -> Mapping[Kind, Planner]:
        own: dict[Kind, Planner] = {
            "options": self._options,
            "module": self._module,
            "module_base": self._base,
        }
        return {**VALUE_PLANNERS, **own, "holder": self._holder, "other": self._other}

    def _family(self, cls: Class) -> str:
        return self._families.get(cls.key, _NO_FAMILY)

    def _bound_or_left_out(self, cls: Class) -> Bound:
        if cls.key not in self._bound:
            raise LeftOutError(self._surface.absent[cls.key])
        return self._bound[cls.key]

    def _other(self, cls: Class, catalog: Catalog) -> None:
        if "torch::optim" in cls.cpp_name:
            raise LeftOutError("the libtorch back end binds only torch::nn")
        plan_from_entry(cls, catalog)
        if cls.cpp_name in CONTAINERS:
            bound, plan = self._bound[cls.key], catalog.plans[cls.key]
            catalog.plans[cls.key] = replace(
                plan,
                bases=("_libtorch.NativeContainer", *plan.bases),
                constants={**plan.constants, **_LIBRARY, "_empty": quote(bound.constructors[0].name)},
                methods=tuple(_methods(bound, bound.methods, catalog)),
            )

    def _options(self, cls: Class, catalog: Catalog) -> None:
        bound = self._bound_or_left_out(cls)
        fields = [
            FieldPlan(
                field_name(f.name), type_of(f.value, catalog, "field"), doc=catalog.member_doc(cls, f.name)
            )
            for f in bound.fields
        ]
        constants = dict(_LIBRARY)
        if stand_ins := ", ".join(
            f"{quote(name)}: {_literal(value)}" for name, value in bound.when_empty.items()
        ):
            constants["_when_empty"] = f"cpp.table({{{stand_ins}}})"
        plan = ClassPlan(
            catalog.name(cls),
            self._family(cls),
            catalog.doc(cls, f"`{cls.cpp_name}`, with libtorch's defaults."),
            ("_libtorch.NativeOptions",),
            constants,
            _constructors(bound, catalog),
            fields=tuple(fields),
        )
        catalog.add(cls, plan, javacpp("Options"))

    def _module(self, cls: Class, catalog: Catalog) -> None:
        bound, entry = self._bound_or_left_out(cls), self._entries.get(cls.key)
        if cls.cpp_name in CONTAINERS:
            raise LeftOutError("its entry names no class of the runtime")
        plan = ClassPlan(
            catalog.name(cls),
            self._family(cls),
            catalog.doc(cls, entry.doc if entry else f"`{cls.cpp_name}`, computed by libtorch."),
            (self._parent(cls, catalog),),
            {"_cpp_name": quote(cls.cpp_name), **_LIBRARY},
            _constructors(bound, catalog),
            is_module=True,
        )
        catalog.add(cls, self._with_members(plan, cls, bound, catalog), javacpp("Module"))

    def _base(self, cls: Class, catalog: Catalog) -> None:
        heirs = [self._bound[heir.key] for heir in catalog.heirs.get(cls.key, []) if heir.key in self._bound]
        if not heirs:
            raise LeftOutError("no module that derives from it is in the package")
        for member in cls.constructors:
            if member.role not in ("cast", "downcast"):
                catalog.members_left_out[cls.key, member.signature] = (
                    "libtorch constructs only the module itself"
                )
        is_container = heirs[0].cls.cpp_name in CONTAINERS
        entry = catalog.entries.get(heirs[0].cls.cpp_name)
        plan = ClassPlan(
            catalog.name(cls),
            entry.family if entry and is_container else self._family(heirs[0].cls),
            catalog.doc(cls, f"An abstract base of {', '.join(heir.cls.name for heir in heirs)}."),
            ("cpp.Module" if is_container else self._parent(cls, catalog),),
            {"_constructors": "()"},
        )
        if len(heirs) == 1 and not is_container:
            plan = self._with_members(plan, cls, heirs[0], catalog)
        catalog.add(cls, plan, javacpp("Module"))

    def _parent(self, cls: Class, catalog: Catalog) -> str:
        is_topmost = not cls.bases or self._api[cls.bases[0]].cpp_name == "torch::nn::Module"
        return "_libtorch.NativeModule" if is_topmost else catalog.need(self._api[cls.bases[0]])

    def _with_members(self, plan: ClassPlan, cls: Class, bound: Bound, catalog: Catalog) -> ClassPlan:
        """A member stands in the class that declares it, unless other modules share that class."""

        def home(owner: str) -> str:
            is_own = self._api[owner].kind == "module_base" and len(catalog.heirs[owner]) == 1
            return owner if is_own else bound.cls.key

        descriptors = []
        for field in (field for field in bound.fields if home(field.owner) == cls.key):
            kind, held = type_of(field.value, catalog, "field"), class_of(field.value, catalog)
            descriptor = "OptionsField" if held and held.kind == "options" else "State"
            descriptors.append(Descriptor(field_name(field.name), descriptor, kind.returned, kind.runtime))
        nearest = {call.member.name: call.member.owner for call in bound.methods}
        calls = [call for call in bound.methods if home(nearest[call.member.name]) == cls.key]
        return replace(plan, descriptors=tuple(descriptors), methods=tuple(_methods(bound, calls, catalog)))

    def _holder(self, cls: Class, catalog: Catalog) -> None:
        held = class_of(cls.items[0], catalog) if cls.items else None
        if held is None or held.key not in self._bound:
            raise LeftOutError("its module is not in the package")
        name, doc = catalog.need(held), catalog.doc(cls, f"Shares one {held.name}, or is empty.")
        plan = ClassPlan(catalog.name(cls), catalog.plans[held.key].file, doc, ())
        if parent := catalog.parent(cls):
            catalog.add(cls, replace(plan, bases=(parent,)))
        else:
            constants = {"_holds": quote(held.cpp_name)}
            catalog.add(
                cls, replace(plan, bases=(f"cpp.Holder[{name}]",), constants=constants), javacpp("Holder")
            )


def _literal(value: object) -> str:
    return quote(value) if isinstance(value, str) else repr(value)


def _constructors(bound: Bound, catalog: Catalog) -> tuple[ConstructorPlan, ...]:
    plans = [ConstructorPlan("array") for member in bound.cls.constructors if member.role == "allocator"]
    for call in bound.constructors:
        try:
            types = {
                parameter_name(param.name): type_of(param.value, catalog, "field") for param in call.params
            }
            plans.append(ConstructorPlan(call.name, types))
        except LeftOutError as reason:
            catalog.members_left_out[bound.cls.key, call.member.signature] = str(reason)
    return tuple(plans)


def _methods(bound: Bound, calls: Iterable[Call], catalog: Catalog) -> Iterator[FunctionPlan]:
    for name, group in groupby(
        sorted(calls, key=lambda call: call.member.name), lambda call: call.member.name
    ):
        overloads = list(group)
        try:
            yield _method(bound, overloads, catalog)
        except LeftOutError as reason:
            if name == "forward":
                raise LeftOutError(f"its forward cannot be bound: {reason}") from None
            catalog.members_left_out[overloads[0].member.owner, name] = str(reason)


def _method(bound: Bound, overloads: list[Call], catalog: Catalog) -> FunctionPlan:
    """One Python method for all overloads of a name, which are in order of length."""
    longest, required = overloads[-1], len(overloads[0].params)
    member, parameters, passed, opening = longest.member, [], [], []
    namesakes = (each for each in catalog.binding.api.methods(bound.cls) if each.name == member.name)
    is_variadic = any(param.type.varargs for each in namesakes for param in each.params)
    if [len(call.params) for call in overloads] == list(range(required, len(longest.params) + 1)):
        for index, param in enumerate(longest.params):
            name, accepted = parameter_name(param.name), type_of(param.value, catalog, "operand").accepted
            value = f"cpp.convert({_converter(param, catalog)}, {name}, {quote(name)})"
            if index < required:
                parameters.append(f"{name}: {accepted}")
            elif param.value.form in ("tensor", "optional"):
                parameters.append(f"{name}: {accepted} = None")
            else:
                parameters.append(f"{name}: {accepted} | None = {_literal(bound.defaults.get(param.name))}")
                value = f"None if {name} is None else {value}"
            passed.append(value)
        if is_variadic and longest.params:
            last = parameter_name(longest.params[-1].name)
            parameters.append("*more: int")
            opening.append(f"{last} = cpp.gather({last}, more)")
        function = quote(longest.name.partition("/")[0])
        call = f"self._call({', '.join([function, str(required), *passed])})"
        if member.static:
            call = f"cls._call_static({', '.join([quote(longest.name), *passed])})"
    else:
        parameters = ["*args: Any", "**kwargs: Any"]
        call = (
            f"self._call_overloaded({tuple_of(_overload(each, catalog) for each in overloads)}, args, kwargs)"
        )
    returns, line = "None", call
    if member.returns and member.returns.form != "void":
        result = type_of(member.returns, catalog, "operand")
        wrapped = f"{result.runtime}._wrap({result.runtime}._plain({call}))" if result.wraps else call
        returns, line = result.returned, f"return {wrapped}"
    return FunctionPlan(
        field_name(member.name),
        ("cls" if member.static else "self", *parameters),
        returns,
        (*opening, line),
        decorators=("classmethod",) if member.static else ("accepts_arrays",) * (member.name == "forward"),
        doc=catalog.member_doc(bound.cls, member.name),
    )


def _converter(param: Parameter, catalog: Catalog) -> str:
    is_optional = param.value.form == "tensor" and param.default
    return "cpp.OPTIONAL_OPERAND" if is_optional else type_of(param.value, catalog, "operand").runtime


def _overload(call: Call, catalog: Catalog) -> str:
    parameters = (f"{parameter_name(param.name)}={_converter(param, catalog)}" for param in call.params)
    return f"cpp.Overload({', '.join([quote(call.name), *parameters])})"

"""Plans a module's methods: the page's signature in front, and the body from the semantics behind it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pagebind.backends.torch_api.direct import direct_opening, direct_scope, forwards_directly
from pagebind.backends.torch_api.functions import DECORATORS, RECEIVERS, FunctionPlan, public_type
from pagebind.backends.torch_api.pages.catalog import LeftOutError
from pagebind.backends.torch_api.pages.names import parameter_name
from pagebind.backends.torch_api.pages.scopes import ModuleScopes
from pagebind.backends.torch_api.pages.types import type_of
from pagebind.model.api import Member, Parameter
from pagebind.model.literals import quote
from pagebind.semantics.code import Code, Scope
from pagebind.semantics.entries import Method
from pagebind.semantics.signature import Parameter as Argument


@dataclass(frozen=True)
class _Shape:
    """The overloads of one name on a page. Java spells default arguments as shorter overloads."""

    longest: Member
    required: int
    has_varargs: bool

    @classmethod
    def of(cls, overloads: list[Member]) -> _Shape:
        def is_varargs(member: Member) -> bool:
            return any(param.type.varargs for param in member.params)

        longest = max(overloads, key=lambda member: (len(member.params), not is_varargs(member)))
        return cls(longest, min(len(member.params) for member in overloads), any(map(is_varargs, overloads)))

    def is_like(self, method: Method) -> bool:
        """Whether the body can stand under the page's name as it is."""
        params, result = self.longest.params, self.longest.returns
        return (
            tuple(param.name for param in params) == method.signature.names
            and self.required == len(params)
            and all(param.value.form == "tensor" for param in params)
            and (result is None or result.form in ("tensor", "void"))
            and method.kind == ("static" if self.longest.static else "instance")
        )


@dataclass
class Methods:
    scopes: ModuleScopes
    is_child: bool
    """Whether another module's body may call any of them, as torch.nn spells it."""

    @cached_property
    def _shapes(self) -> dict[str, _Shape]:
        module, overloads = self.scopes.module, dict[str, list[Member]]()
        for member in self.scopes.catalog.binding.api.methods(self.scopes.page):
            is_defined = member.name in module.all_methods or member.name in module.pages.methods
            if is_defined and member.role != "setter":
                overloads.setdefault(member.name, []).append(member)
        return {name: _Shape.of(members) for name, members in overloads.items()}

    @cached_property
    def _shared(self) -> dict[str, Method]:
        """The methods that are written for both faces, and that this one needs."""
        module = self.scopes.module
        wanted = {name for name in self._shapes if name not in module.pages.methods}
        code: list[Code] = [*module.state.values(), *module.pages.code()]
        code += filter(None, [module.pages.setup or module.setup])
        while True:
            reached = [*code, *(part for name in wanted for part in module.all_methods[name].code())]
            named = {name for part in reached for name in part.state}
            if self.is_child or any(part.mentions_self for part in reached):
                named |= {name for name, method in module.all_methods.items() if method.kind != "class"}
            if not (more := (named & module.all_methods.keys()) - wanted):
                return {name: method for name, method in module.all_methods.items() if name in wanted}
            wanted |= more

    def _name(self, name: str, method: Method, prefix: str) -> str:
        shape, overridden = (
            self._shapes.get(name),
            self.scopes.module.pages.methods.get(name, method) is not method,
        )
        return name if shape and not overridden and shape.is_like(method) else f"{prefix}{name}"

    @cached_property
    def _bodies(self) -> dict[str, tuple[str, Method]]:
        """Each body with its entry's name, by its Python name. The pages' own come last."""
        own = self.scopes.module.pages.methods
        return {
            self._name(name, method, prefix): (name, method)
            for prefix, methods in (("_nn_", self._shared), ("_pages_", own))
            for name, method in methods.items()
        }

    @cached_property
    def scope(self) -> Scope:
        return self.scopes.running({name: spelled for spelled, (name, _) in reversed(self._bodies.items())})

    def code(self) -> Iterable[Code]:
        return (code for _, method in self._bodies.values() for code in method.code())

    def plans(self, class_name: str) -> list[FunctionPlan]:
        catalog, plans = self.scopes.catalog, []
        fronts = {name: (spelled, method) for spelled, (name, method) in self._bodies.items()}
        for name, shape in self._shapes.items():
            spelled, method = fronts[name]
            if spelled == name:
                continue
            try:
                plans.append(self._front(name, shape, spelled, method, class_name))
            except LeftOutError as reason:
                if name == "forward":
                    raise LeftOutError(f"its forward cannot be bound: {reason}") from None
                catalog.members_left_out[shape.longest.owner, name] = str(reason)
        return plans + [self._body(spelled, *named) for spelled, named in self._bodies.items()]

    def _body(self, spelled: str, name: str, method: Method) -> FunctionPlan:
        module, catalog = self.scopes.module, self.scopes.catalog
        respelling, receiver = catalog.respelling, RECEIVERS[method.kind]
        decorators: tuple[str, ...] = DECORATORS[method.kind]
        scope = self.scope if receiver == ("self",) else Scope(functions=self.scope.functions)
        opening: tuple[str, ...] = ()
        if method is module.forward and forwards_directly(module, catalog.binding.semantics):
            opening, scope = direct_opening(module, scope), direct_scope(module, scope)
            decorators = ("accepts_arrays",) if spelled == name else ()
        elif spelled != "forward" and method.kind == "instance" and _takes_tensors(method):
            decorators = ("converts_arrays",)
        scope = scope.with_locals(method.signature.names)
        if receiver == ("self",):
            checks = (
                code
                for check in method.checks
                if check.face != "nn"
                for code in (check.require, check.message)
            )
            reads = self.scopes.reads_options([method.body, *checks], method.signature.names)
            opening = ("options = self._read()" if reads else "self._check()", *opening)
        return FunctionPlan(
            spelled,
            (*receiver, *respelling.parameters(method.signature, scope.functions)),
            public_type(method.returns, result=True),
            respelling.lines(method.body, scope, returns=method.returns.text != "None"),
            respelling.checks(method.checks, scope, "pages"),
            decorators,
            self._doc(name, method) if spelled == name else "",
            opening,
        )

    def _doc(self, name: str, method: Method) -> str:
        return self.scopes.catalog.member_doc(self.scopes.page, name, method.doc)

    def _arguments(self, name: str, shape: _Shape, method: Method) -> list[Argument]:
        """The body's parameter for each of the page's: the one of that name, or else the one in that place."""
        params, own = shape.longest.params, list(method.signature)
        names = {param.name for param in params}
        matched = []
        for index, param in enumerate(params):
            in_place = own[index] if index < len(own) and own[index].name not in names else None
            if (argument := method.signature.get(param.name) or in_place) is None:
                raise self._misfit(name, method, f"the page's {name} has the parameter {param.name}")
            matched.append(argument)
        for argument in own:
            if (
                argument not in matched
                and argument.default is None
                and argument.kind in ("positional", "keyword")
            ):
                raise self._misfit(name, method, f"the page's {name} does not give {argument.name}")
        return matched

    def _misfit(self, name: str, method: Method, cause: str) -> LeftOutError:
        self.scopes.catalog.fault(
            method.body.position, f"{cause}: fit pages.methods.{name} to {self.scopes.page.name}"
        )
        return LeftOutError(cause)

    def _front(self, name: str, shape: _Shape, spelled: str, method: Method, class_name: str) -> FunctionPlan:
        catalog, member = self.scopes.catalog, shape.longest
        parameters = [] if member.static else ["self"]
        passed, opening = list[str](), list[str]()
        for index, (param, argument) in enumerate(
            zip(member.params, self._arguments(name, shape, method), strict=True)
        ):
            text, value = self._parameter(param, argument, omittable=index >= shape.required)
            parameters.append(text)
            in_place = (
                method.signature.parameters[index : index + 1] == (argument,) and argument.kind != "keyword"
            )
            is_positional = in_place and not any("=" in each.partition("(")[0] for each in passed)
            passed.append(value if is_positional else f"{argument.name}={value}")
        if shape.has_varargs:
            last = parameter_name(member.params[-1].name)
            parameters.append("*more: int")
            opening.append(f"{last} = cpp.gather({last}, more)")
        call = f"{class_name if member.static else 'self'}.{spelled}"
        call += "" if method.kind == "property" else f"({', '.join(passed)})"
        returns, last_line = "None", call
        if member.returns and member.returns.form != "void":
            result = type_of(member.returns, catalog, "operand")
            returns, last_line = (
                result.returned,
                f"return {result.runtime}._wrap({call})" if result.wraps else f"return {call}",
            )
        decorators = ("staticmethod",) if member.static else ("accepts_arrays",) if name == "forward" else ()
        return FunctionPlan(
            name, tuple(parameters), returns, (*opening, last_line), (), decorators, self._doc(name, method)
        )

    def _parameter(self, param: Parameter, argument: Argument, *, omittable: bool) -> tuple[str, str]:
        """A parameter's declaration, and its plain value."""
        name, kind = parameter_name(param.name), type_of(param.value, self.scopes.catalog, "operand")
        if param.value.form == "tensor" and not omittable:
            return f"{name}: {kind.accepted}", name
        runtime = "cpp.OPTIONAL_OPERAND" if param.value.form == "tensor" else kind.runtime
        value = f"cpp.convert({runtime}, {name}, {quote(name)})"
        if not omittable:
            return f"{name}: {kind.accepted}", value
        default = self.scopes.constant(argument.default) if argument.default else "None"
        if default == "None" and param.value.form not in ("tensor", "optional"):
            return f"{name}: {kind.accepted} | None = None", f"None if {name} is None else {value}"
        return f"{name}: {kind.accepted} = {default}", value


def _takes_tensors(method: Method) -> bool:
    annotations = (parameter.annotation for parameter in method.signature)
    return any(
        annotation and (annotation.is_tensor or annotation.text == "Any") for annotation in annotations
    )

"""Each function twice: in C, where it takes only numbers and addresses, and in Python, where it converts."""

from __future__ import annotations

from dataclasses import dataclass

from pagebind.backends.cffi.binding.model import Function, Parameter, Passing, Variable
from pagebind.backends.cffi.plan.spelling import ADDRESS, c_type, class_of, given, item_arguments, taken

PREFIX = "pagebind_"


@dataclass(frozen=True)
class Glue:
    """A function of C that cffi can declare without knowing any of the library's types."""

    prototype: str
    body: str
    definition: str = ""


@dataclass(frozen=True)
class Wrapper:
    name: str
    params: tuple[str, ...]
    returns: str
    doc: str
    body: tuple[str, ...]


def glue(bound: Function | Variable) -> Glue:
    name = PREFIX + bound.name
    if isinstance(bound, Variable):
        return Glue(f"{ADDRESS} {name}(void)", f"return ({ADDRESS})&({bound.member.c_name});")
    signature, result = bound.signature, bound.signature.result
    if signature.variadic:
        return Glue(f"{ADDRESS} {name}(void)", f"return ({ADDRESS})({bound.callee});")
    passings = {f"{PREFIX}{index}": param.passing for index, param in enumerate(signature.params)}
    params = [f"{_argument_type(passing)} {param}" for param, passing in passings.items()]
    arguments = ", ".join(_cast(passing) + param for param, passing in passings.items())
    value = f"({bound.callee})({arguments})" if bound.callee else f"({bound.member.c_name})"
    returns = c_type(result)
    if result.form == "value":
        # Assignment would not do, since a struct may have constant members.
        returns, params = "void", [f"{ADDRESS} {PREFIX}out", *params]
        body = f"__auto_type {PREFIX}value = {value}; __builtin_memcpy((void *){PREFIX}out, &{PREFIX}value, sizeof {PREFIX}value);"
    else:
        body = f"{value};" if result.form == "void" else f"return ({returns}){value};"
    return Glue(f"{returns} {name}({', '.join(params) or 'void'})", body, bound.definition)


def _argument_type(passing: Passing) -> str:
    return "void *" if passing.form == "data" else c_type(passing)


def _cast(passing: Passing) -> str:
    return (
        ""
        if passing.form in ("number", "data")
        else f"*({passing.spelling} *)"
        if passing.form == "value"
        else "(void *)"
    )


def converter_name(passing: Passing) -> str:
    return f"_{'text' if passing.is_text and passing.writes else 'out' if passing.writes else 'in'}_{passing.element}"


def wrapper(function: Function, doc: str) -> Wrapper:
    signature, result = function.signature, function.signature.result
    names = {param.name for param in signature.params}
    has_shortcuts = names.isdisjoint(("bytes", "list", "type"))
    steps = [
        _Step(function.name, param, _unused(f"_{param.name}", names), has_shortcuts)
        for param in signature.params
    ]
    params = [f"{param.name}: {taken(param.passing)}" for param in signature.params]
    arguments = [step.argument for step in steps]
    sources = [step.source for step in steps if step.source]
    body = [step.before for step in steps if step.before]
    callee = f"_lib.{function.name}"
    if signature.variadic:
        extra = _unused("args", names)
        params.append(f"*{extra}: Any")
        listed = ", ".join(_argument_type(param.passing) for param in signature.params)
        call = f'_c.call_variadic({callee}(), "{c_type(result)}(*)({listed}, ...)", [{", ".join(arguments)}], {extra}, "{function.name}")'
    else:
        call = f"{callee}({', '.join(['_result.address()'] * (result.form == 'value') + arguments)})"
    if result.form == "value":
        held = sources * result.ctype.holds_addresses
        body += [f"_result = _c.new({', '.join([class_of(result.cls), *held])})", call]
    else:
        is_plain = _returned(result, sources) == "_result"
        body.append(call if result.form == "void" else f"_result{f': {given(result)}' * is_plain} = {call}")
    body += (step.after(sources) for step in steps if step.after(sources))
    body += _keeping(function, steps)
    body += ["if _failures:", "    _c.reraise()"]
    body += [f"return {_returned(result, sources)}"] * (result.form != "void")
    return Wrapper(function.name, tuple(params), given(result), doc, tuple(body))


def _unused(name: str, names: set[str]) -> str:
    while name in names or name in ("_c", "_t", "_lib", "_failures", "_result"):
        name += "_"
    names.add(name)
    return name


@dataclass(frozen=True)
class _Step:
    """The conversion of one argument. `local` holds it during the call, where that is needed."""

    function: str
    param: Parameter
    local: str
    has_shortcuts: bool
    """The commonest arguments skip a call of the runtime, unless a parameter hides a builtin that this takes."""

    @property
    def _where(self) -> str:
        return f'"{self.function}: {self.param.name}"'

    @property
    def before(self) -> str:
        name, passing = self.param.name, self.param.passing
        if passing.form == "data":
            takes_bytes = self.has_shortcuts and passing.element in ("int8", "void") and not passing.writes
            shortcut = f"{name} if type({name}) is bytes else " * takes_bytes
            return f"{self.local} = {shortcut}{converter_name(passing)}({name}, {self._where})"
        if passing.form == "refs":
            return f"{self.local} = _c.pointers({name}, {self._where}, {class_of(passing.cls)}{item_arguments(passing)})"
        return ""

    @property
    def argument(self) -> str:
        name, passing = self.param.name, self.param.passing
        checked = f"({name}, {class_of(passing.cls)}, {self._where})"
        match passing.form:
            case "data":
                return self.local
            case "refs":
                return f"_c.array_address({self.local}, {self._where})"
            case "ref":
                known = f"(type({name}) is {class_of(passing.cls)} and {name}._checked) or "
                return f"{known * self.has_shortcuts}_c.handle{checked}"
            case "value":
                return f"_c.by_value{checked}"
            case "function":
                return f"_c.callback{checked}"
        return name

    @property
    def source(self) -> str:
        """What owns the memory that C may go on referring to."""
        match self.param.passing.form:
            case "data":
                return f"_c.source({self.param.name}, {self.local})"
            case "refs":
                return self.local
            case "ref":
                return self.param.name
        return (
            self.param.name
            if self.param.passing.form == "value" and self.param.passing.ctype.holds_addresses
            else ""
        )

    def after(self, sources: list[str]) -> str:
        passing = self.param.passing
        if passing.form == "refs":
            others = [each for each in sources if each != self.local]
            return f"_c.fill({', '.join([self.param.name, self.local, *others])})"
        takes_list = passing.form == "data" and passing.writes and passing.element != "void"
        guard = f"if type({self.param.name}) is list: " * self.has_shortcuts
        return f"{guard}_c.copy_back({self.param.name}, {self.local})" if takes_list else ""


def _keeping(function: Function, steps: list[_Step]) -> list[str]:
    """C may store the other pointers in the first struct that it can write to."""
    holder = next(
        (step for step in steps if step.param.passing.form == "ref" and step.param.passing.writes), None
    )
    if holder is None:
        return []
    target = holder.param.passing.ctype.inner
    can_store = target.holds_addresses or not (target.record and target.record.size)
    kept = [step.source for step in steps if step is not holder and step.source]
    return [f'_c.keep({holder.param.name}, "{function.name}", {", ".join(kept)})'] * bool(kept and can_store)


def _returned(result: Passing, sources: list[str]) -> str:
    cls = "_c.PointerPointer" if result.form == "refs" else class_of(result.cls)
    if result.form == "number":
        if result.cls:
            return "bool(_result)" if result.cls == "bool" else f"_c.member({cls}, _result)"
        return "float(_result)" if c_type(result) == "long double" else "_result"
    if result.form in ("void", "value"):
        return "_result"
    if result.is_only_text:
        return "_c.string(_result)"
    if result.cls == "BytePointer" and result.form == "data" and not result.writes:
        return f"_c.text({', '.join(['_result', *sources])})"
    return f"_c.pointer({', '.join([cls, '_result', *sources])})"

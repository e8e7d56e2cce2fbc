"""The files of a package. Each header's functions are one module, which is imported on first use."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pagebind_runtime
from pagebind.backends.cffi.binding.model import Binding, Function, Variable
from pagebind.backends.cffi.binding.names import RUNTIME_CLASSES, Scope, package_scope
from pagebind.backends.cffi.plan import report
from pagebind.backends.cffi.plan.calls import converter_name, glue, wrapper
from pagebind.backends.cffi.plan.spelling import (
    accessor,
    buffer_arguments,
    given,
    literal,
    storage_kind,
    unmangled,
)
from pagebind.backends.cffi.plan.types import callback_class, shape_declaration, shapes_of, struct_classes
from pagebind.model.declarations import Declaration
from pagebind.model.literals import quote
from pagebind.model.plan import PlannedFile

# cffi writes 2 kB of C for a function, so a large library is compiled in parts, side by side.
_FUNCTIONS_IN_A_PART = 400
_AMBIGUOUS = {"l", "O", "I"}


@dataclass(frozen=True)
class _Module:
    name: str
    header: str
    part: str
    functions: tuple[Function, ...]
    variables: tuple[Variable, ...]
    computed: tuple[Function, ...]

    @property
    def bound(self) -> tuple[Function | Variable, ...]:
        return (*self.functions, *self.variables, *self.computed)


class Package:
    def __init__(self, binding: Binding, *, page_docs: bool, is_selection: bool) -> None:
        self._binding, self._page_docs, self._is_selection = binding, page_docs, is_selection
        self._modules = list(_modules(binding))
        self._literals = {
            each.name: each.value for each in binding.constants if not isinstance(each.value, Function)
        }
        self._enumerators = dict(self._free_enumerators())

    def files(self) -> Iterator[PlannedFile]:
        yield from self._top_level()
        yield from self._types()
        yield from self._c()
        constants = {name: literal(value) for name, value in self._literals.items()} | self._enumerators
        yield _file("_constants.py", "constants.py", constants=constants, noqa=_noqa(E741=constants))
        yield _file(
            "_functions/__init__.py", "subpackage.py", parts=sorted({each.part for each in self._modules})
        )
        yield from map(self._functions, self._modules)
        yield _file("REPORT.md", "REPORT.md", is_selection=self._is_selection, **report.report(self._binding))

    def _describe(self, declaration: str, page: Declaration) -> str:
        return f"`{declaration}`" + f"\n\n{page.description}" * bool(self._page_docs and page.description)

    def _free_enumerators(self) -> Iterator[tuple[str, str]]:
        """As in C, an enum's constants are at the top level too, where their names are free."""
        binding = self._binding
        scope = package_scope()
        for taken in (*(each.name for each in binding.members), *(each.name for each in binding.classes)):
            scope.claim(taken)
        for enum in binding.enums:
            for name, c_name, _ in enum.values:
                if scope.claim(c_name) == c_name:
                    yield c_name, f"_t.{enum.name}.{name}"

    def _top_level(self) -> Iterator[PlannedFile]:
        homes = {
            "pagebind_runtime.javacpp.c": list(RUNTIME_CLASSES),
            "._constants": [*self._literals, *self._enumerators],
            "._types": [each.name for each in self._binding.classes],
            **{
                f"._functions.{each.name}": [bound.name for bound in each.bound if not bound.member.field]
                for each in self._modules
            },
        }
        computed = {
            f"._functions.{each.name}": [bound.name for bound in each.computed] for each in self._modules
        }
        hints = {
            bound.name: given(bound.signature.result) for each in self._modules for bound in each.computed
        }
        tables = {"homes": homes, "computed": computed}
        lines = {
            key: {module: _wrapped(names) for module, names in table.items() if names}
            for key, table in tables.items()
        }
        yield _file(
            "__init__.py",
            "init.py",
            abi=pagebind_runtime.ABI,
            headers=self._binding.installation.headers,
            **lines,
        )
        yield _file("__init__.pyi", "init.pyi", homes=homes, computed=hints)
        yield PlannedFile("py.typed", source=Path(pagebind_runtime.__file__).with_name("py.typed"))

    def _types(self) -> Iterator[PlannedFile]:
        binding, shapes = self._binding, shapes_of(self._binding)
        callbacks = [callback_class(each, shapes, self._describe) for each in binding.callbacks]
        variables = [
            *(field.name for each in binding.structs for field in each.fields),
            *(name for each in callbacks for name, _ in each.params),
            *(value[0] for each in binding.enums for value in each.values),
        ]
        yield _file(
            "_types.py",
            "types.py",
            enums=[(each, self._describe(f"enum {each.page.name}", each.page)) for each in binding.enums],
            callbacks=callbacks,
            structs=struct_classes(binding, self._describe),
            aliases={each.name: unmangled(each.name) for each in binding.classes},
            has_shapes=bool(shapes),
            noqa=_noqa(E741=variables, E742=[each.name for each in binding.classes]),
        )
        if shapes:
            declarations = [f"typedef {shape_declaration(record)} {name}" for record, name in shapes.items()]
            yield _file("_c/_shapes.h", "part.h", declarations=declarations)

    def _c(self) -> Iterator[PlannedFile]:
        parts: dict[str, list[str]] = {}
        functions = []
        for module in self._modules:
            glued = [glue(each) for each in module.bound]
            functions += glued
            parts.setdefault(module.part, []).extend(each.prototype for each in glued)
        sized = [each for each in self._binding.structs if each.size is not None]
        yield _file(
            "_c/glue.c",
            "glue.c",
            prelude=self._binding.installation.prelude,
            functions=functions,
            structs=sized,
        )
        yield from (_file(f"_c/{name}.h", "part.h", declarations=each) for name, each in parts.items())

    def _functions(self, module: _Module) -> PlannedFile:
        params = [param for each in module.functions for param in each.signature.params]
        buffers = (param.passing for param in params if param.passing.form == "data")
        return _file(
            f"_functions/{module.name}.py",
            "functions.py",
            header=module.header,
            part=module.part,
            converters=dict(sorted((converter_name(each), buffer_arguments(each)) for each in buffers)),
            variables=[self._variable(each) for each in module.variables],
            functions=[
                wrapper(each, self._describe(each.declaration, each.member.declaration))
                for each in (*module.functions, *module.computed)
            ],
            noqa=_noqa(
                E741=[*(each.name for each in params), *(each.name for each in module.variables)],
                E743=[each.name for each in (*module.functions, *module.computed)],
            ),
        )

    def _variable(self, variable: Variable) -> str:
        cls, arguments = accessor(variable.storage, "Variable")
        doc = quote(self._describe(variable.declaration, variable.member.declaration))
        options = ", writable=False" * (not variable.storage.writable)
        described = f'"{variable.name}", _lib.{variable.name}, lambda: {storage_kind(variable.storage)}, {doc}{options}'
        return f"{variable.name}: _c.{cls}{arguments} = _c.AnyVariable({described})"


def _modules(binding: Binding) -> Iterator[_Module]:
    computed = [each.value for each in binding.constants if isinstance(each.value, Function)]
    bound: list[Function | Variable] = [*binding.functions, *binding.variables, *computed]
    headers = dict.fromkeys(each.header for each in bound)
    scope, part, size = Scope(("annotations",)), 0, 0
    for header in headers:
        functions, getters = (
            tuple(each for each in group if each.header == header) for group in (binding.functions, computed)
        )
        variables = tuple(each for each in binding.variables if each.header == header)
        if size >= _FUNCTIONS_IN_A_PART:
            part, size = part + 1, 0
        size += len(functions) + len(variables) + len(getters)
        path = Path(header)
        yield _Module(
            scope.claim(path.stem.lower().strip("_") or "header"),
            path.name,
            f"_part_{part}",
            functions,
            variables,
            getters,
        )


def _file(path: str, template: str, **context: object) -> PlannedFile:
    return PlannedFile(path, f"cffi/{template}.j2", context)


def _wrapped(names: Sequence[str]) -> list[str]:
    return textwrap.wrap(" ".join(names), 96, break_long_words=False)


def _noqa(**names: Iterable[str]) -> list[str]:
    """The rules against names such as `l` that the pages' own names break."""
    return [rule for rule, listed in names.items() if not _AMBIGUOUS.isdisjoint(listed)]

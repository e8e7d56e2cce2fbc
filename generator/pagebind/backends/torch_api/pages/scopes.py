"""How a module's options, state and methods are spelled on the pages' face."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from pagebind.backends.torch_api.pages.catalog import Catalog
from pagebind.backends.torch_api.pages.names import field_name
from pagebind.backends.torch_api.pages.users import constructor_arguments, renamed, stored_options
from pagebind.model.api import Class, Value
from pagebind.model.literals import quote
from pagebind.semantics.code import Code, Expression, Scope
from pagebind.semantics.entries import ModuleEntry


@dataclass
class ModuleScopes:
    module: ModuleEntry
    page: Class
    catalog: Catalog

    @cached_property
    def stored(self) -> dict[str, Class]:
        return stored_options(self.page, self.catalog.binding.api)

    @cached_property
    def fields(self) -> dict[str, Value | None]:
        """The fields of the options that `forward` reads. One that only constructors reach has no Value."""
        if (primary := next(iter(self.stored.values()), None)) is None:
            return {}
        declared = {field_name(field.name): field.value for field in primary.fields}
        return {field.name: declared.get(field.name) for field in self.catalog.plans[primary.key].fields}

    @cached_property
    def given(self) -> set[str]:
        """The arguments that constructors give, where there is no options class to hold them."""
        return constructor_arguments(self.module, self.page, self.catalog.binding.api) & self.absent.keys()

    @cached_property
    def functions(self) -> dict[str, str]:
        binding = self.catalog.binding
        children = {name for code in self.module.code() for name in code.names if name in binding.pages}
        factories = {
            name: f"{self.catalog.need(binding.pages[name])}._from_nn"
            for name in sorted(children - {self.module.name})
        }
        return binding.callables.functions() | factories | {self.module.name: "type(self)._from_nn"}

    @cached_property
    def _own_fields(self) -> dict[str, str]:
        """The page's fields. An optional one that torch.nn has as a plain value falls back on that default."""
        arguments = {field: name for name, field in renamed(self.module).items()}
        spelled = {}
        for name, value in self.fields.items():
            parameter = self.module.signature.get(arguments.get(name, name))
            spelled[name] = f"options.{name}"
            if not (value and value.form == "optional" and parameter and parameter.annotation):
                continue
            if parameter.default and parameter.default.text != "None" and not parameter.annotation.optional:
                spelled[name] = (
                    f"({self.constant(parameter.default)} if options.{name} is None else options.{name})"
                )
        return spelled

    @cached_property
    def _translated(self) -> dict[str, Expression]:
        """`pages.options`, but for those whose fields this release lacks."""
        known = {*self.fields, *self.functions}
        return {name: code for name, code in self.module.pages.options.items() if code.names <= known}

    @cached_property
    def absent(self) -> dict[str, Expression | None]:
        """The arguments of torch.nn that the page lacks, with libtorch's default or else torch.nn's."""
        primary = next(iter(self.stored.values()), None)
        entry = self.catalog.options_entries.get(primary.cpp_name) if primary else None
        found = {}
        for parameter in self.module.signature:
            name = parameter.name
            if name in self.fields or name in self._translated or parameter.kind in ("args", "kwargs"):
                continue
            own = entry.defaults.get(renamed(self.module).get(name, name)) if entry else None
            found[name] = own.default if own and own.default and not own.default.names else parameter.default
        return found

    def constant(self, code: Expression) -> str:
        return self.catalog.respelling.expression(code, Scope(functions=self.functions))

    @cached_property
    def options(self) -> Scope:
        """The options alone, under the page's names and under torch.nn's."""
        own = Scope(self._own_fields, self.functions)
        translated = {
            name: f"({self.catalog.respelling.expression(code, own)})"
            for name, code in self._translated.items()
        }
        absent = {
            name: f"self._absent[{quote(name)}]"
            for name, default in self.absent.items()
            if default or name in self.given
        }
        return Scope({**absent, **self._own_fields, **translated}, self.functions)

    def running(self, methods: Mapping[str, str]) -> Scope:
        """All that a method may name. `methods` has the Python name of each."""
        module = self.module
        tables: dict[str, Iterable[str]] = {
            "self._attributes[{}]": [*module.attributes, *module.pages.attributes],
            "self._parameters[{}]": module.parameters,
            "self._buffers[{}]": module.buffers,
            "cpp.nn_view(self._modules[{}])": module.children,
        }
        state = {name: text.format(quote(name)) for text, names in tables.items() for name in names}
        state |= {name: f"self.{spelled}" for name, spelled in methods.items()}
        values = {**self.options.values, "self": "cpp.nn_view(self)"}
        return Scope(values, self.functions, {**self.options.values, **state, "training": "self._training"})

    def reads_options(self, codes: Iterable[Code | None], hidden: Iterable[str] = ()) -> bool:
        """Whether this code needs the local `options`."""
        fields = {name for name, text in self.options.values.items() if "options." in text}
        readers, through_self = (
            fields - set(hidden),
            fields - {*self.module.state, *self.module.pages.attributes},
        )
        scope = Scope(dict.fromkeys(readers, "options"), self.functions)
        return any(code.values(scope) & readers or code.state & through_self for code in codes if code)

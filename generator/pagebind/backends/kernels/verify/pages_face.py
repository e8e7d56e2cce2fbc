"""Drives the pages' face, of either back end, with cases that are written in `torch.nn`'s terms."""

from __future__ import annotations

import io
import keyword
from collections.abc import Mapping
from typing import Any

from pagebind.backends.torch_api.binding import Binding
from pagebind.model.api import Class
from pagebind.semantics.entries import ModuleEntry
from pagebind.verify.arguments import Arguments, Case
from pagebind.verify.faces import Face, InexpressibleError, Label, NnFace
from pagebind.verify.makers import Deferred
from pagebind.verify.subjects import Subject


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def option_values(options: Any) -> dict[str, str]:
    """Each field as text that both back ends spell alike."""

    def spelled(value: Any) -> str:
        if hasattr(value, "record_values"):
            return str({name: spelled(item) for name, item in value.record_values().items()})
        if hasattr(value, "shape"):
            return f"a tensor of {list(value.shape)}"
        return "a callable" if callable(value) else repr(value)

    fields = options._cell().record_values()
    return {name: spelled(value) for name, value in fields.items() if not name.startswith("_origin")}


class PagesFace(Face):
    def __init__(self, name: str, binding: Binding, functions: NnFace) -> None:
        """Callables and packed sequences are the same for both back ends, and come from `functions`."""
        super().__init__(name)
        self._binding, self._api, self._functions = binding, binding.api, functions

    def has(self, subject: Subject) -> bool:
        page = self._binding.pages.get(subject.name)
        return page is not None and hasattr(self.library, page.identifier)

    def construct(self, subject: Subject, case: Case, options: Mapping[str, Any]) -> Any:
        module = self._module(subject.name, options)
        module.to(getattr(self.library, case.dtype))
        module.train(case.training)
        return module

    def _module(self, name: str, options: Mapping[str, Any]) -> Any:
        entry, page = self._binding.semantics.modules[name], self._binding.pages[name]
        build = getattr(self.library, page.identifier)
        if entry.provided:
            return _filled(build(), *options.get("args", ()))
        options_page = self._api.options_of(page)
        fields = self._fields(entry, options_page, options)
        module = build(self._options(options_page, fields)) if options_page else build()
        vars(module)["_returns_indices"] = options.get("return_indices", False)
        return module

    def _fields(self, entry: ModuleEntry, page: Class | None, options: Mapping[str, Any]) -> dict[str, Any]:
        known = {python_name(field.name) for field in self._api.fields(page)} if page else set()
        constructors = page.constructors if page else ()
        names = (param.name for item in constructors for param in item.params)
        known |= {name.removesuffix("_options") for name in names if name.endswith("_options")}
        renamed = {name: expression.text for name, expression in entry.pages.options.items()}
        fields = {}
        for name, value in options.items():
            parameter = entry.signature.get(name)
            default = parameter.default.text if parameter and parameter.default else None
            if value is None and default == "None":
                continue
            if field := next((field for field in (renamed.get(name), name) if field in known), None):
                is_callable = parameter and parameter.annotation and "Callable" in parameter.annotation.text
                fields[field] = getattr(value, "forward", value) if is_callable else value
            elif name not in ("device", "return_indices") and repr(value) != default:
                raise InexpressibleError(name)
        return fields

    def _options(self, page: Class, fields: Mapping[str, Any]) -> Any:
        """Made with the shortest constructor that fits, so that the other fields keep their defaults."""
        # A page takes a module such as `encoder_layer` by its options.
        modules = {name: value for name, value in fields.items() if hasattr(value, "pretty_print")}
        fields = {**fields, **{f"{name}_options": value.options() for name, value in modules.items()}}
        constructors = (item for item in page.constructors if item.role in ("default", "values"))
        lists = ([python_name(param.name) for param in item.params] for item in constructors)
        names = min((names for names in lists if set(names) <= fields.keys()), key=len, default=None)
        if names is None:
            raise InexpressibleError(page.name)
        try:
            options = getattr(self.library, page.identifier)(*(fields[name] for name in names))
            for name, value in fields.items():
                if hasattr(options, name) and f"{name}_options" not in names:
                    getattr(options, name)(value)
        except (TypeError, ValueError) as error:
            # The page's types have no room for the value, such as an integer for a vector.
            raise InexpressibleError(str(error)) from error
        return options

    def describe(self, module: Any) -> dict[Label, str]:
        stream = io.StringIO()
        module.pretty_print(stream)
        facts: dict[Label, str] = {("printing", "pretty_print"): stream.getvalue()}
        facts["printing", "the whole module"] = str(module)
        facts["printing", "name()"] = str(module.name())
        if hasattr(module, "options"):
            values = option_values(module.options())
            facts |= {("defaults", f"the option {name}"): value for name, value in values.items()}
        return facts

    def call(self, subject: Subject, case: Case, module: Any, arguments: Arguments) -> Any:
        method, positional = arguments.method, list(arguments.positional)
        if method == "forward" and vars(module).get("_returns_indices"):
            method = "forward_with_indices"
        if positional and hasattr(positional[0], "batch_sizes"):
            method = "forward_with_packed_input"
        overloads = [
            item for item in self._api.methods(self._binding.pages[subject.name]) if item.name == method
        ]
        keywords = dict(arguments.keywords)
        for name in subject.signature_of(arguments.method).names[len(positional) :]:
            if name not in keywords or any(name == param.name for item in overloads for param in item.params):
                break
            positional.append(keywords.pop(name))
        takers = (item for item in overloads if keywords.keys() <= {param.name for param in item.params})
        if not any(len(item.params) >= len(positional) + len(keywords) for item in takers):
            raise InexpressibleError(method)
        return getattr(module, method)(*positional, **keywords)

    def resolve(self, deferred: Deferred) -> Any:
        name = deferred.path[-1]
        if name not in self._binding.pages or deferred.args is None:
            return self._functions.resolve(deferred)
        entry = self._binding.semantics.modules[name]
        named = (
            {"args": deferred.args}
            if entry.provided
            else zip(entry.signature.names, deferred.args, strict=False)
        )
        return self._module(name, {**dict(named), **deferred.kwargs})

    def parts(self, result: Any) -> list[Any] | None:
        is_several = hasattr(result, "__iter__") and not hasattr(result, "shape")
        return list(result) if is_several else None

    def parameters(self, module: Any) -> dict[str, Any]:
        return _table(module.named_parameters())

    def buffers(self, module: Any) -> dict[str, Any]:
        return _table(module.named_buffers())


def _table(named: Any) -> dict[str, Any]:
    return {str(name): tensor for name, tensor in zip(named.keys(), named.values(), strict=True)}


def _filled(container: Any, *items: Any) -> Any:
    """A container that holds what its `torch.nn` namesake is given: items, a list or a dict."""
    contents = items[0] if len(items) == 1 and isinstance(items[0], list | dict) else items
    if isinstance(contents, dict):
        return type(container)(contents)
    for item in contents:
        (container.push_back if hasattr(container, "push_back") else container.append)(item)
    return container

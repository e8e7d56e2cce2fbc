"""What there is to verify: each module and public operation, with the section that describes its inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pagebind.model.diagnostics import Diagnostic, InputError, raise_if_any, suggestion
from pagebind.semantics.entries import ModuleEntry, OperationEntry, Semantics
from pagebind.semantics.signature import Parameter, Signature
from pagebind.semantics.verification import EVERY_ORACLE, Call, Cases, OptionValues, Snippet

_Entry = ModuleEntry | OperationEntry


@dataclass(frozen=True)
class Subject:
    entry: _Entry
    section: Cases
    """Its own cases, laid over those that they are like."""
    own: Cases | None

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def is_module(self) -> bool:
        return isinstance(self.entry, ModuleEntry)

    def signature_of(self, method: str) -> Signature:
        if isinstance(self.entry, OperationEntry):
            return self.entry.signature
        found = self.entry.all_methods.get(method)
        return found.signature if found else Signature()

    @cached_property
    def options(self) -> Mapping[str, Parameter]:
        """The constructor's parameters, or those of a function that follow its inputs."""
        parameters = [item for item in self.entry.signature if item.kind != "kwargs"]
        if not self.is_module:
            parameters = parameters[min(len(call.positional) for call in self.calls) :]
        return {parameter.name: parameter for parameter in parameters}

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        """Unless the section lists inputs, every required tensor is normal, and all have one shape."""
        if self.section.inputs:
            return self.section.inputs
        required = (item for item in self.signature_of("forward") if item.default is None)
        tensors = ["normal(*S)" for item in required if item.annotation and item.annotation.is_tensor]
        return (Call.from_toml(", ".join(tensors), self.entry.position),)

    def is_option(self, keyword: str, call: Call) -> bool:
        """Whether a keyword of `call` goes to the constructor."""
        is_argument = keyword in self.signature_of(call.method).names or self._is_provided
        return keyword in self.options or keyword == "args" or not is_argument

    @property
    def _is_provided(self) -> bool:
        return isinstance(self.entry, ModuleEntry) and self.entry.provided

    @cached_property
    def variations(self) -> Mapping[str, tuple[Snippet, ...]]:
        """The values to try for each option: those listed, or else those that its type suggests."""
        listed = self.section.options
        derived = {
            name: tuple(
                Snippet.from_toml(text, self.entry.position) for text in _suggested_values(parameter, place)
            )
            for place, (name, parameter) in enumerate(self.options.items())
            if name not in listed.held
        }
        return {name: values for name, values in {**derived, **listed.tried}.items() if values}

    @cached_property
    def base_options(self) -> Mapping[str, Snippet]:
        """What every case gives: the held options, and the first value of each required one."""
        required = (name for name in self.variations if not self._has_default(name))
        return {**{name: self.variations[name][0] for name in required}, **self.section.options.held}

    def _has_default(self, name: str) -> bool:
        parameter = self.options.get(name)
        return parameter is not None and (parameter.default is not None or parameter.kind == "args")

    @property
    def unvaried(self) -> tuple[str, ...]:
        """The options and arguments that no case gives, so that nothing checks them."""
        given = {*self.variations, *self.base_options, "dtype"}
        for call in self.calls:
            given |= {*call.keywords, *self.signature_of(call.method).names[: len(call.positional)]}
        starred = any(item.text.startswith("*") for call in self.calls for item in call.positional)
        wanted = [*self.options.values(), *(self.signature_of("forward") if self.is_module else ())]
        named = (item for item in wanted if item.kind in ("positional", "keyword"))
        return tuple(
            item.name for item in named if item.name not in given and not (starred and item.default is None)
        )


def _suggested_values(parameter: Parameter, place: int) -> Iterator[str]:
    """Every alternative and flag, and a number away from the default."""
    if parameter.annotation is None:
        return
    kinds = parameter.annotation.alternatives
    default = parameter.default.text if parameter.default else None
    try:
        number = float(default or "")
    except ValueError:
        number = None
    values = list(map(repr, parameter.annotation.choices))
    if "bool" in kinds:
        values += ["False", "True"]
    elif "int" in kinds or "Sizes" in kinds:
        values += [str(int(number) + 1)] if number is not None else ["1"] if default else [str(3 + place)]
    elif "float" in kinds and "Tensor" not in kinds:
        values += [f"{0.6 * number + 0.13:.3g}"] if number is not None else [f"{0.7 / (1 + place):.2g}"]
    elif "Device" in kinds:
        values += ["'cpu'"]
    if parameter.annotation.optional and values:
        values += ["None"]
    yield from (value for value in values if value != (default or "").replace('"', "'"))


def subjects_of(selected: Semantics, everything: Semantics) -> list[Subject]:
    """The modules and public operations of `selected`. Their sections may build on any in `everything`."""
    entries: list[_Entry] = [*selected.modules.values()]
    entries += (operation for operation in selected.operations.values() if not operation.private)
    cases = everything.cases
    raise_if_any(fault for entry in entries for fault in _unknown_names(entry, cases.get(entry.name)))
    return [Subject(entry, _section(entry, everything, ()), cases.get(entry.name)) for entry in entries]


def stray_cases(semantics: Semantics, oracles: Sequence[str]) -> Iterator[Diagnostic]:
    """Cases and declarations that no run would ever look at."""
    known = {*semantics.modules, *semantics.operations}
    for name, cases in semantics.cases.items():
        if name not in known:
            yield Diagnostic(
                cases.position, f"no module or operation is named {name!r}{suggestion(name, known)}"
            )
        for item in (*cases.gaps, *cases.differences):
            if item.oracle not in (*oracles, EVERY_ORACLE):
                yield Diagnostic(
                    item.position, f"oracle must be one of {', '.join(oracles)}, not {item.oracle!r}"
                )


def _parameter_names(entry: _Entry) -> set[str]:
    methods = entry.all_methods.values() if isinstance(entry, ModuleEntry) else ()
    return {"args", *entry.signature.names, *(name for method in methods for name in method.signature.names)}


def _unknown_names(entry: _Entry, section: Cases | None) -> Iterator[Diagnostic]:
    if section is None or (isinstance(entry, ModuleEntry) and entry.provided):
        return
    known = _parameter_names(entry)
    used = dict.fromkeys(
        (*section.options.held, *section.options.tried), section.positions.get("options", section.position)
    )
    used |= {name: call.position for call in (*section.inputs, *section.refuses) for name in call.keywords}
    for name in used.keys() - known:
        yield Diagnostic(used[name], f"{entry.name} has no parameter {name!r}{suggestion(name, known)}")


def _section(entry: _Entry, semantics: Semantics, visiting: tuple[str, ...]) -> Cases:
    """An entry's own section, laid over the one that it is like."""
    own = semantics.cases.get(entry.name) or Cases(
        name=entry.name, family=entry.family, position=entry.position
    )
    if entry.name in visiting:
        raise InputError.at(
            own.positions.get("like", own.position), f"`like` goes round in a circle: {' -> '.join(visiting)}"
        )
    model = _model(entry, own, semantics)
    if model is None:
        return own
    base, known = _section(model, semantics, (*visiting, entry.name)), _parameter_names(entry)
    kept = known - {*own.options.held, *own.options.tried}

    def usable(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        methods = {"forward", *(entry.methods if isinstance(entry, ModuleEntry) else ())}
        return tuple(call for call in calls if call.method in methods and call.keywords.keys() <= known)

    return replace(
        own,
        options=OptionValues(
            {**{name: item for name, item in base.options.held.items() if name in kept}, **own.options.held},
            {
                **{name: item for name, item in base.options.tried.items() if name in kept},
                **own.options.tried,
            },
        ),
        inputs=own.inputs or usable(base.inputs),
        refuses=own.refuses or (() if own.inputs else usable(base.refuses)),
        random=own.random or base.random,
        gaps=(*base.gaps, *own.gaps),
        differences=(*base.differences, *own.differences),
    )


def _model(entry: _Entry, own: Cases, semantics: Semantics) -> _Entry | None:
    """The entry that `like` names. An operation with no section is like the module that calls it."""
    entries: dict[str, _Entry] = {**semantics.operations, **semantics.modules}
    if own.like:
        if own.like not in entries:
            message = f"no module or operation is named {own.like!r}{suggestion(own.like, entries)}"
            raise InputError.at(own.positions["like"], message)
        return entries[own.like]
    if isinstance(entry, ModuleEntry) or entry.name in semantics.cases:
        return None
    called = entry.name.removesuffix("_")
    callers = (item for item in semantics.modules.values() if item.name in semantics.cases)
    return next((item for item in callers if item.forward and _calls(item.forward.body.text, called)), None)


def _calls(body: str, function: str) -> bool:
    return any(line.strip().startswith(f"{function}(") for line in body.replace("return ", "").splitlines())

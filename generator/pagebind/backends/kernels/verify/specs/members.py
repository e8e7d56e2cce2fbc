"""Calls each constructor and method of a page, by position and by its parameters' names."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pagebind.backends.kernels.verify.specs.findings import DifferenceError, expect
from pagebind.backends.kernels.verify.specs.samples import Samples, is_refusal, member_of
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.model.api import Class, Member, Value

_PLAIN_RESULTS: dict[str, type] = {"boolean": bool, "long": int, "int": int, "double": float, "String": str}


def plain(value: Any) -> Any:
    """What a reference or a value of the pages holds, read through its public members."""
    if hasattr(value, "shape") if not hasattr(value, "defined") else value.defined():
        return value.tolist()
    if hasattr(value, "defined") or (
        hasattr(value, "is_empty") and hasattr(value, "ptr") and value.is_empty()
    ):
        return None
    if hasattr(value, "has_value"):
        parts = [value.getPointer(i) for i in range(value.capacity())]
        held = [plain(part.get()) if part.has_value() else None for part in parts]
        return held[0] if len(held) == 1 else held
    if hasattr(value, "getString"):
        return value.getString()
    if hasattr(value, "get0") and hasattr(value, "index"):
        return plain(value.get())
    if hasattr(value, "_value"):
        return value._value
    if hasattr(value, "ptr") and not hasattr(value, "parameters"):
        return value.ptr()
    if hasattr(value, "__iter__") and not isinstance(value, str) and not hasattr(value, "parameters"):
        items = [plain(item) for item in value]
        return items[0] if len(items) == 1 else items
    return value


@dataclass
class Calls:
    """Each check returns False if the member refused every sample, and raises for a difference."""

    samples: Samples
    cls: Class
    python: Any
    derived: frozenset[str]
    """The fields that modules set themselves, whatever their constructors are given."""

    def constructor(self, member: Member) -> bool:
        if member.role in ("cast", "downcast", "allocator"):
            for by_name in (False, True):
                getattr(self, f"_{member.role}")(self._caller(self.python, member, by_name))
            return True
        return self._try(member, lambda: [None], lambda _: self.python, self._constructed)

    def method(self, member: Member) -> bool:
        if member.role in ("position", "get_pointer"):
            self._allocator(lambda size: self.python(*size))
            return True

        returned = self.samples.api.get(member.returns.cls if member.returns else None)
        self.samples.echoes = member.returns if returned and returned.kind in ("tuple", "struct") else None

        def target(receiver: Any) -> Any:
            return member_of(self.python if member.static else receiver, member.name)

        return self._try(member, lambda: self.samples.instances(self.cls), target, self._returned)

    @staticmethod
    def _caller(function: Any, member: Member, by_name: bool) -> Callable[[list[Any]], Any]:
        def call(arguments: list[Any]) -> Any:
            if member.params and member.params[-1].type.varargs and not by_name:
                return function(*arguments[:-1], *arguments[-1])
            if not by_name:
                return function(*arguments)
            names = (parameter_name(param.name) for param in member.params)
            return function(**dict(zip(names, arguments, strict=True)))

        return call

    def _try(
        self,
        member: Member,
        receivers: Callable[[], Iterable[Any]],
        target: Callable[[Any], Any],
        check: Callable[[Member, Any, list[Any], Any], None],
    ) -> bool:
        succeeded = True
        for by_name in (False, True) if member.params else (False,):
            mismatch, done = None, False
            tries = ((each, given) for each in receivers() for given in self.samples.arguments(member, each))
            for receiver, arguments in tries:
                try:
                    result = self._caller(target(receiver), member, by_name)(arguments)
                except Exception as error:
                    # Integers where floats belong are a TypeError too, so only the first sample is conclusive.
                    if mismatch is None:
                        mismatch = not is_refusal(error) and error
                    continue
                check(member, receiver, arguments, result)
                done = True
                break
            if mismatch and not done:
                how = "with its parameters' names" if by_name else "by position"
                raise DifferenceError(f"called {how}, it raised {type(mismatch).__name__}: {mismatch}")
            succeeded &= done
        return succeeded

    def _cast(self, call: Callable[[list[Any]], Any]) -> None:
        owner, pointer = self.samples.instance(self.cls), self.samples.package.Pointer
        alias = call([pointer(owner)])
        expect(
            isinstance(alias, self.python) and alias.address() == owner.address() != 0, "it is not an alias"
        )
        try:
            call([pointer(self.samples.package.ShortPointer(1))])
        except TypeError:
            alias.close()
            expect(owner.isNull(), "closing the alias left its owner open")
        else:
            raise DifferenceError("it casts a pointer of an unrelated type")

    def _downcast(self, call: Callable[[list[Any]], Any]) -> None:
        owner, module = self.samples.instance(self.cls), self.samples.package.Module
        alias = call([module(owner)])
        alias.eval()
        expect(alias.address() == owner.address() and not owner.is_training(), "it is not an alias")
        expect(call([module()]).isNull(), "it is not null for a module of another type")

    def _allocator(self, call: Callable[[list[Any]], Any]) -> None:
        array = call([3])
        address, stride = array.address(), array.sizeof()
        expect(array.capacity() == array.limit() == 3, f"it allocates {array.capacity()} elements, not 3")
        second = array.getPointer(i=1)
        expect(
            isinstance(second, self.python) and second.address() == address + stride,
            "getPointer(1) is misplaced",
        )
        moved = array.position(position=2)
        expect(moved is array and (array.position(), array.address()) == (2, address), "position(2) is wrong")

    def _constructed(self, member: Member, _: Any, arguments: list[Any], made: Any) -> None:
        expect(isinstance(made, self.python) and not made.isNull(), "it gives a null pointer")
        has_options = any(field.name == "options" for field in self.samples.api.fields(self.cls))
        options = made.options() if has_options else made if self.cls.kind == "options" else None
        given = {param.name: value for param, value in zip(member.params, arguments, strict=True)}
        if member.role == "options" and (source := self.samples.api.get(member.params[0].value.cls)):
            given = {field.name: member_of(arguments[0], field.name)() for field in source.fields}
        for name, value in given.items() if options is not None else ():
            if hasattr(options, field_name(name)) and not (
                self.cls.kind == "module_base" and name in self.derived
            ):
                held, wanted = plain(member_of(options, name)()), plain(value)
                expect(
                    same(held, wanted), f"its option {name} is {held!r}, not the {wanted!r} that was given"
                )
        if self.cls.kind == "variant" and member.index is not None:
            expect(made.index() == member.index, f"it holds alternative {made.index()}")

    def _returned(self, member: Member, receiver: Any, arguments: list[Any], result: Any) -> None:
        assert member.returns
        if member.role in ("setter", "assign", "put_item"):
            expect(result is receiver, "it does not return its object")
        if (
            member.role == "setter"
            and self.samples.api.get(member.returns.cls)
            and member.params[0].value.form != "object"
        ):
            held = plain(member_of(receiver, member.name)())
            expect(same(held, plain(arguments[0])), f"the getter then gives {held!r}")
        if member.role == "print":
            expect(arguments[0].getvalue(), "it prints nothing")
        self._check_type(member.returns, result)

    def _check_type(self, returns: Value, result: Any) -> None:
        package, cls = self.samples.package, self.samples.api.get(returns.cls)
        if returns.form == "void":
            expect(result is None, f"it returns a {type(result).__name__}, where the page says void")
            return
        wanted = _PLAIN_RESULTS.get(returns.name) or (self.samples.python_class(cls) if cls else None)
        if returns.name == "Tensor" or (returns.name.endswith("Pointer") and returns.name != "Pointer"):
            wanted = getattr(package, returns.name, None)
        # Older pages give an iterator, or a whole vector, as a pointer to one item.
        if hasattr(result, "increment") or (returns.form == "vector" and hasattr(result, "size")):
            return
        if isinstance(result, list) or result is None:  # a Java array, or Java's null
            return
        is_function = cls is not None and cls.kind in ("function", "enum")
        if isinstance(wanted, type) and not is_function:
            expect(isinstance(result, wanted), f"it returns a {type(result).__name__}, not a {returns.name}")


def same(held: Any, wanted: Any) -> bool:
    """One value stands for an array of it."""
    if isinstance(held, list) and not isinstance(wanted, list):
        return bool(held) and all(item == wanted for item in held)
    return bool(held == wanted)

"""What native/elementwise.c leaves to Python: recording, complex numbers, and writes that are not plain."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pagebind_runtime.compute.kernels import native

from ..core import Needs, Node, Tensor, wrap
from ..dispatch.forms import check_fits
from ..dispatch.general import write_out
from ..graph import attach, check_inplace, derive_inplace
from ..mode import is_grad_enabled, run_with
from ..promotion import result_dtype
from ..table import ops
from .family import Family

NUMBERS = (int, float)

Reads = tuple[int, ...] | None
"""What a gradient's kernel reads: places among the operands and then the output. None: the gradient passes as it is."""


class Elementwise:
    """One variant of a formula of the table."""

    def __init__(
        self,
        family: Family,
        name: str,
        variant: str,
        roles: str,
        rule: str,
        costs: Mapping[str, int],
        gradients: Mapping[int, Reads] | None = None,
        checks: Sequence[str] = (),
        takes_bool: bool = True,
        takes_complex: bool = False,
        is_modular: bool = False,
        is_bitwise: bool = False,
    ) -> None:
        """`costs` has the ends of its kernels' names. An operand that `gradients` lacks gets zeros."""
        self._family, self._name, self._variant, self._costs = family, name, variant, costs
        self._count = len(roles.rstrip("is"))
        self._scalar_roles = roles[self._count :]
        self._gradients, self._checks, self._takes_complex = gradients, checks, takes_complex
        self._slopes: dict[int, Callable[..., Tensor]] = {}
        kernels = (self._kernel(""), self._kernel("_whole"))
        self.call: Callable[..., Tensor] = native.elementwise_entry(
            self, name, roles, rule, takes_bool, is_modular, is_bitwise, *kernels
        )
        """Takes the tensor to write into or None, the operands, and the scalars."""

    def _kernel(self, end: str) -> tuple[Callable[..., int], int] | None:
        return (
            (getattr(self._family.kernels, self._variant + end), self._costs[end])
            if end in self._costs
            else None
        )

    def fail(self, code: int) -> None:
        raise RuntimeError(f"{self._name}(): {self._checks[-code]}")

    def record(self, result: Tensor, *args: Any) -> Tensor:
        if self._gradients is not None and (edges := native.edges_of(args[: self._count])):
            backward, saved, saves_output = self._backward(args, edges)
            attach(
                result,
                Node(backward, edges, result._data, not (saved or saves_output), True),
                saved,
                saves_output,
            )
        return result

    def _backward(
        self, args: Sequence[Any], edges: Sequence[object]
    ) -> tuple[Callable[..., Any], list[Tensor], bool]:
        """The function, which holds only what the wanted gradients read; those tensors; and whether it reads the output."""
        gradients, count = self._gradients or {}, self._count
        read = self._read_for(edges)
        held = [value if place in read or place >= count else None for place, value in enumerate(args)]

        def backward(grad: Tensor, needs: Needs, output: Tensor | None = None) -> list[Tensor | None]:
            values, scalars = [*held[:count], output], held[count:]
            found: list[Tensor | None] = [None] * count
            for place in range(count):
                if not needs[place]:
                    continue
                if place not in gradients:
                    found[place] = ops.zeros_like(grad)
                elif (reads := gradients[place]) is None:
                    found[place] = grad
                else:
                    found[place] = self._slope(place, len(reads))(
                        None, *map(values.__getitem__, reads), grad, *scalars
                    )
            return found

        return backward, [value for value in held if isinstance(value, Tensor)], count in read

    def _read_for(self, edges: Sequence[object]) -> set[int]:
        wanted = (
            reads for place, reads in (self._gradients or {}).items() if edges[place] is not None and reads
        )
        return {place for reads in wanted for place in reads}

    def _slope(self, place: int, reads: int) -> Callable[..., Tensor]:
        end = f"_grad{place}"
        if is_grad_enabled():
            return lambda _, *args: self._family.compose(self._variant + end, args, args[reads].dtype)
        if place not in self._slopes:
            roles = "o" * (reads + 1) + "s" * len(self._scalar_roles)
            self._slopes[place] = native.elementwise_entry(
                self, self._name, roles, "float", True, False, False, self._kernel(end), None
            )
        return self._slopes[place]

    def write(self, target: Tensor, *args: Any) -> Tensor:
        """Into the first operand it works in place. Into any other tensor it is `out=`."""
        first: Tensor = args[0]
        if first is not target:
            write_out(target, self.call(None, *args))
            return target
        check_inplace(target)
        edges = native.edges_of(args[: self._count])
        if not edges or self._gradients is None or target.is_complex():
            old = target.clone() if edges else target
            result = self.call(None, *[old if arg is target else arg for arg in args])
            check_fits(target, result)
            target.copy_(result)
            return target
        # What the backward pass reads must not be overwritten.
        read, memory = self._read_for(edges), target._alias(target)._writes
        args = tuple(
            [
                arg.clone() if place in read and getattr(arg, "_writes", None) is memory else arg
                for place, arg in enumerate(args)
            ]
        )
        backward, saved, saves_output = self._backward(args, edges)
        alias = wrap(target._data)
        run_with(False, self.call, alias, *[alias if place == 0 else arg for place, arg in enumerate(args)])
        return derive_inplace(
            target, args[: self._count], backward, saved, saves_output, not (saved or saves_output)
        )

    def call_complex(self, target: Tensor | None, *args: Any) -> Tensor:
        if not self._takes_complex:
            raise RuntimeError(f"{self._name}(): complex tensors are not supported")
        if target is not None:
            return self.write(target, *args)
        result: Tensor = self._family.compose_complex(
            self._variant + "_complex", args, result_dtype(*args[: self._count], 1j)
        )
        return result

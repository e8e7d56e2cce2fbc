"""Records operations as a graph of nodes, which `engine` runs backward."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .core import Edge, Needs as Needs, Node, Tensor, wrap
from .dtypes import Array
from .mode import state
from .region import Region

Gradients: TypeAlias = "Sequence[Array | None]"
Backward: TypeAlias = "Callable[[Array, Needs], Gradients]"


class OutputGradients(dict[int, Any]):
    """The gradients that have reached an operation with several outputs, by position."""


def tracks(tensor: Tensor) -> bool:
    """Whether `tensor` requires grad, after catching up with writes to the tensor that it is a view of."""
    base = tensor._base
    if base is not None and base._node is not tensor._base_node:
        tensor._base_node = base._node
        if base._node is not None and np.may_share_memory(base._data, tensor._data):
            region = Region(base._data, tensor._data)
            tensor._replace_node(
                Node(lambda grad, _: (region.embed(grad),), [base._node], tensor._data, True)
            )
    return tensor._requires_grad


def needs_grad(*inputs: object) -> bool:
    """Whether an operation on `inputs` would be recorded."""
    if state.recording:
        for value in inputs:
            if isinstance(value, Tensor) and (value._requires_grad or tracks(value)):
                return True
    return False


def _edges(inputs: Iterable[object]) -> list[Edge] | None:
    edges: list[Edge] = []
    found = False
    for value in inputs:
        if isinstance(value, Tensor) and (value._requires_grad if value._base is None else tracks(value)):
            edges.append(value._node or value)
            found = True
        else:
            edges.append(None)
    return edges if found else None


def record(
    output: Array,
    inputs: Iterable[object],
    backward: Backward,
    saved: Iterable[object] = (),
    save_output: bool = False,
    reusable: bool = False,
) -> Tensor:
    """Wrap `output`, and record how to differentiate it if any of `inputs` requires grad.

    `backward(grad, needs)` returns an array or None for each input; `needs` tells which are wanted. `grad` has
    the output's shape and dtype and any strides (often 0), and must not be written to. A result is summed over
    the dimensions along which its input was broadcast, and cast to that input's dtype.

    `saved` holds the tensors whose values `backward` reads; `save_output` adds the result. A `reusable`
    backward holds no arrays, so it is not freed after its first run.
    """
    result = wrap(output if type(output) is np.ndarray else np.asarray(output))
    if state.recording and (edges := _edges(inputs)) and output.dtype.kind == "f":
        node = result._node = Node(backward, edges, output, reusable)
        result._requires_grad = True
        if saved:
            node.watch(saved)
        if save_output:
            node.watch((result,))
    return result


def record_many(
    outputs: Sequence[Array],
    inputs: Iterable[object],
    backward: Callable[[list[Array | None], Needs], Gradients],
    saved: Iterable[object] = (),
    save_output: bool = False,
    reusable: bool = False,
) -> tuple[Tensor, ...]:
    """`record` for several outputs. `backward` gets a list, with None for each that no gradient reached."""
    results = tuple([wrap(np.asarray(output)) for output in outputs])
    if state.recording and (edges := _edges(inputs)):
        positions = range(len(results))
        hub = Node(lambda grads, needs: backward([*map(grads.get, positions)], needs), edges, None, reusable)
        hub.watch(saved)
        if save_output:
            hub.watch(results)
        for position, result in enumerate(results):
            if result._data.dtype.kind == "f":
                result._node = Node(_as_output(position), [hub], result._data, True)
                result._requires_grad = True
    return results


def _as_output(position: int) -> Callable[[Array, Needs], tuple[OutputGradients]]:
    return lambda grad, _: (OutputGradients({position: grad}),)


def link_view(view: Tensor, source: Tensor) -> Tensor:
    """Declare that `view`, just recorded, shares memory with `source`: a write to either reaches both."""
    view._alias(source)
    if view._requires_grad or not source._requires_grad:  # otherwise no_grad detached it
        base = view._base = source if source._base is None else source._base
        view._base_node = base._node
    return view


def check_inplace(target: Tensor) -> None:
    """Raise if `target` may not be written to. Call it before the write, and `record_inplace` after."""
    if not target._data.flags.writeable:
        raise RuntimeError("cannot write in place to a read-only or expanded tensor; clone() it first")
    base = target if target._base is None else target._base
    if base._requires_grad and base._node is None and state.recording:
        what = "a leaf tensor" if base is target else "a view of a leaf tensor"
        raise RuntimeError(f"{what} that requires grad cannot be changed in place, except under no_grad()")


def mark_changed(target: Tensor) -> None:
    """Note a write to `target` that is not differentiated, such as an optimizer's step."""
    writes = target._writes
    if writes is not None:
        writes[0] += 1


def record_inplace(
    target: Tensor,
    inputs: Iterable[object],
    backward: Backward,
    saved: Iterable[object] = (),
    save_output: bool = False,
    reusable: bool = False,
) -> Tensor:
    """`record` for a result that was written into `target`, which among `inputs` stands for its old value."""
    mark_changed(target)
    if state.recording and (edges := _edges(inputs)) and target._data.dtype.kind == "f":
        node = Node(backward, edges, target._data, reusable)
        node.watch(saved)
        if save_output:
            node.watch((target,))
        rewrite_history(target, node)
    return target


def rewrite_history(target: Tensor, node: Node) -> None:
    """Make `node` the source of what `target` now holds, and of that part of its base."""
    base = target._base
    if base is not None and np.may_share_memory(base._data, target._data):
        region = Region(base._data, target._data)
        base._replace_node(Node(lambda grad, _: region.split(grad), [base._node, node], base._data, True))
    # A view takes its node from its base when it is next used.
    target._replace_node(node)

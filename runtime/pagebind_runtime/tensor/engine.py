"""The backward pass: a loop over recorded nodes, youngest first, so a graph may be of any depth."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Container, Sequence
from heapq import heappop, heappush
from typing import Any

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from .core import Node, Tensor, native_array, wrap
from .dtypes import Array
from .graph import OutputGradients, mark_changed, tracks
from .limits import unsupported
from .mode import state
from .sums import total

# Gradients on their way, by the node or leaf that they are for. Nothing else here keeps a reference to one,
# so its reference count tells whether it may be reused.
Pending = dict[Node | Tensor, Any]
Queue = list[tuple[int, Node]]

# NumPy adds without the GIL, and a first gradient is tested for and then stored.
_adding = threading.Lock()
os.register_at_fork(before=_adding.acquire, after_in_parent=_adding.release, after_in_child=_adding.release)


def _references(pending: dict[Any, Any], key: object) -> tuple[int, int]:
    return sys.getrefcount(pending[key]), sys.getrefcount(pending[key].base)


_UNSHARED, _UNSHARED_BASE = _references({0: np.empty(1)[:]}, 0)


def _is_exclusive(pending: Pending, key: Node | Tensor) -> bool:
    """Whether `pending[key]` is a dense array whose memory nothing else can see."""
    references, base_references = _references(pending, key)
    grad = pending[key]
    if references != _UNSHARED or not grad.flags.carray:
        return False
    base = grad.base
    if base is None:
        return True
    whole = type(base) is np.ndarray and base.base is None and base.nbytes == grad.nbytes
    return whole and base_references == _UNSHARED_BASE


def sum_to_shape(grad: Array, shape: tuple[int, ...]) -> Array:
    """Undo broadcasting from `shape`."""
    extra = grad.ndim - len(shape)
    if extra < 0 or any(size not in (1, got) for size, got in zip(shape, grad.shape[extra:], strict=True)):
        raise RuntimeError(f"got a gradient of shape {list(grad.shape)} for a tensor of shape {list(shape)}")
    axes = (*range(extra), *(extra + axis for axis, size in enumerate(shape) if size == 1))
    return total(grad, axes).reshape(shape)


def _deliver(pending: Pending, queue: Queue, edge: Node | Tensor, grad: Any) -> None:
    like = edge if isinstance(edge, Node) else edge._data
    if like.shape is not None:
        if type(grad) is not np.ndarray:
            grad = np.asarray(grad)
        if grad.shape != like.shape:
            grad = sum_to_shape(grad, like.shape)
        if grad.dtype != like.dtype:
            grad = grad.astype(like.dtype)
    if edge not in pending:
        pending[edge] = grad
        if isinstance(edge, Node):
            heappush(queue, (edge.order, edge))
    elif type(grad) is OutputGradients:
        pending[edge].update(grad)
    elif _is_exclusive(pending, edge):
        pending[edge] += grad
    else:
        pending[edge] = np.asarray(pending[edge] + grad)


def _run_hooks(hooks: dict[int, Callable[[Tensor], Tensor | None]], grad: Array) -> Array:
    for hook in list(hooks.values()):
        given = wrap(grad.copy())
        changed = hook(given)
        if changed is not None and changed._data.shape != grad.shape:
            raise RuntimeError(
                f"a hook changed a gradient's shape from {grad.shape} to {changed._data.shape}"
            )
        grad = (given if changed is None else changed)._data.astype(grad.dtype, copy=False)
    return grad


def _step(node: Node, pending: Pending, queue: Queue, retain_graph: bool | None) -> None:
    if node.backward is None:
        raise RuntimeError(
            "cannot go backward through the graph a second time: it was freed by the first backward(); "
            "pass retain_graph=True to that call to keep it"
        )
    for writes, expected in node.saved:
        if writes[0] != expected:
            raise RuntimeError(
                "a tensor needed for gradient computation has been modified by an inplace operation "
                f"(it is at version {writes[0]}, and was saved at version {expected})"
            )
    for edge, grad in zip(node.edges, node.backward(pending.pop(node), node.needs), strict=True):
        if edge is not None and grad is not None:
            _deliver(pending, queue, edge, grad)
    if not (retain_graph or node.reusable):
        node.backward = None
        node.edges = ()


def _seed(pending: Pending, queue: Queue, output: Tensor, gradient: Any) -> None:
    if not tracks(output):
        raise RuntimeError(
            "this tensor does not require grad and has no grad_fn: it was computed from arrays, "
            "under no_grad(), or from tensors without requires_grad=True"
        )
    data = output._data
    if gradient is not None:
        seed = gradient._data if isinstance(gradient, Tensor) else native_array(gradient)
        if seed.shape != data.shape:
            raise RuntimeError(
                f"gradient must have the output's shape {list(data.shape)}, got {list(seed.shape)}"
            )
    elif data.size == 1:
        seed = np.ones_like(data) if data.ndim else np.array(1.0, data.dtype)
    else:
        raise RuntimeError(f"grad can be implicitly created only for scalar outputs, got shape {data.shape}")
    _deliver(pending, queue, output._node or output, seed)


def _propagate(
    pending: Pending, queue: Queue, retain_graph: bool | None, wanted: Container[Node | Tensor] | None
) -> Pending:
    """The gradients of the `wanted` nodes and leaves, or of every leaf."""
    found: Pending = {}
    useful = None if wanted is None else _leading_to(wanted, _nodes(queue))
    outer, state.recording = state.recording, False
    try:
        while queue:
            node = heappop(queue)[1]
            if node.hooks:
                pending[node] = _run_hooks(node.hooks, pending[node])
            if wanted is not None and node in wanted:
                found[node] = pending[node]
            elif node.retainer and (tensor := node.retainer()) is not None:
                _accumulate(tensor, {node: pending[node]}, node)
            if useful is None or node in useful:
                _step(node, pending, queue, retain_graph)
        while pending:
            leaf, grad = pending.popitem()
            if isinstance(leaf, Tensor) and leaf._requires_grad and (wanted is None or leaf in wanted):
                found[leaf] = _run_hooks(leaf._hooks, grad) if leaf._hooks else grad
    finally:
        state.recording = outer
    return found


def _nodes(queue: Queue) -> list[Node]:
    return [node for _, node in queue]


def _gradients(
    outputs: Tensor | Sequence[Tensor],
    seeds: Any,
    retain_graph: bool | None,
    wanted: Container[Node | Tensor] | None,
) -> Pending:
    pending: Pending = {}
    queue: Queue = []
    if isinstance(outputs, Tensor) and not isinstance(seeds, (list, tuple)):
        _seed(pending, queue, outputs, seeds)
    else:
        listed = _as_list(outputs)
        for output, seed in zip(listed, _as_list(seeds, len(listed)), strict=True):
            _seed(pending, queue, output, seed)
    return _propagate(pending, queue, retain_graph, wanted)


def _leading_to(wanted: Container[Node | Tensor], roots: list[Node]) -> set[Node]:
    """The nodes that must run for a gradient to reach `wanted`; a freed one might, so it counts."""
    nodes = set(roots)
    while roots:
        for edge in roots.pop().edges:
            if isinstance(edge, Node) and edge not in nodes:
                nodes.add(edge)
                roots.append(edge)
    useful: set[Node] = set()
    for node in sorted(nodes, key=lambda node: -node.order):
        if node.backward is None or any(
            edge in useful or edge in wanted for edge in node.edges if edge is not None
        ):
            useful.add(node)
    return useful


def _take(found: Pending, key: Node | Tensor) -> Tensor:
    return wrap(found[key] if _is_exclusive(found, key) else found[key].copy())


def _accumulate(tensor: Tensor, found: Pending, key: Node | Tensor) -> None:
    with _adding:
        if tensor._grad is None:
            tensor._grad = _take(found, key)
        else:
            quiet().run(np.add, tensor._grad._data, found[key], tensor._grad._data)
            mark_changed(tensor._grad)


def _as_list(value: Any, length: int = 1) -> list[Any]:
    if value is None:
        return [None] * length
    return [value] if isinstance(value, Tensor | np.ndarray) else list(value)


def _targets(inputs: Tensor | Sequence[Tensor]) -> list[tuple[Node | Tensor, Tensor]]:
    tensors = _as_list(inputs)
    if not all(map(tracks, tensors)):
        raise RuntimeError("every tensor in inputs must require grad")
    return [(tensor._node or tensor, tensor) for tensor in tensors]


def backward(
    tensors: Tensor | Sequence[Tensor],
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Add the gradient of `tensors` to `.grad` of the leaves they came from. A failed pass changes no leaf."""
    if create_graph:
        raise unsupported("create_graph=True (a gradient of a gradient)")
    targets = None if inputs is None else dict(_targets(inputs))
    found = quiet().run(_gradients, tensors, grad_tensors, retain_graph, targets)
    if not found:
        raise RuntimeError("backward() reached no leaf tensor that requires grad")
    for key in found:
        tensor = key if targets is None else targets[key]
        assert isinstance(tensor, Tensor)
        _accumulate(tensor, found, key)


def grad(
    outputs: Tensor | Sequence[Tensor],
    inputs: Tensor | Sequence[Tensor],
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool = False,
) -> tuple[Any, ...]:
    """The gradients of `outputs` for each of `inputs`, leaving every `.grad` as it is."""
    if create_graph:
        raise unsupported("create_graph=True (a gradient of a gradient)")
    keys = [key for key, _ in _targets(inputs)]
    found = quiet().run(_gradients, outputs, grad_outputs, retain_graph, set(keys))
    for position, key in enumerate(keys):
        if key not in found and not allow_unused:
            raise RuntimeError(
                f"input {position} was not used in the graph; pass allow_unused=True to get None"
            )
    return tuple(_take(found, key) if key in found else None for key in keys)

"""Recurrent cells and layers. A mode is `lstm`, `gru`, or a plain cell's nonlinearity."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.arguments import DType, new_parameter
from pagebind_runtime.tensor.operands import array_of
from pagebind_runtime.tensor.table import ops
from pagebind_runtime.torch import init
from pagebind_runtime.torch.module import Core
from pagebind_runtime.torch.sequences import PackedSequence, step_sizes

from . import Operation
from .affine import apply_linear
from .dropout import drop

State = tuple[Tensor, ...]
"""The hidden state, and for an LSTM the cell state after it."""

_GATES = {"lstm": 4, "gru": 3, "tanh": 1, "relu": 1}


class _Weights(NamedTuple):
    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    weight_hr: Tensor | None


class _Cell(NamedTuple):
    """A mode, and the operations for the element-wise part of its step."""

    mode: str
    nonlinearity: Operation
    gru_state: Operation
    lstm_cell_state: Operation
    lstm_hidden_state: Operation

    def step(self, from_input: Tensor, state: State, weights: _Weights) -> State:
        from_state = apply_linear(state[0], weights.weight_hh, weights.bias_hh)
        if self.mode == "gru":
            return (self.gru_state(state[0], *from_input.chunk(3, -1), *from_state.chunk(3, -1)),)
        if self.mode != "lstm":
            return (self.nonlinearity(from_input + from_state),)
        admit, forget, candidate, show = (from_input + from_state).chunk(4, -1)
        cell = self.lstm_cell_state(admit, forget, candidate, state[1])
        hidden = self.lstm_hidden_state(show, cell)
        return hidden if weights.weight_hr is None else apply_linear(hidden, weights.weight_hr, None), cell


def add_layers(
    module: Core,
    mode: str,
    input_size: int,
    hidden_size: int,
    layers: int,
    bias: bool,
    bidirectional: bool,
    proj_size: int,
    dtype: DType,
) -> None:
    if mode not in _GATES:
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', got {mode!r}")
    if not 0 <= proj_size < hidden_size:
        raise ValueError(f"proj_size must be from 0 to below hidden_size, got {proj_size}")
    gates, output_size = _GATES[mode] * hidden_size, proj_size or hidden_size
    for layer in range(layers):
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (gates, output_size * (1 + bidirectional) if layer else input_size),
            "weight_hh": (gates, output_size),
        }
        if bias:
            shapes |= {"bias_ih": (gates,), "bias_hh": (gates,)}
        if proj_size:
            shapes["weight_hr"] = (proj_size, hidden_size)
        for suffix in _suffixes(layer, bidirectional):
            for name, shape in shapes.items():
                module._set_parameter(name + suffix, new_parameter(shape, dtype))


def start_layers(
    module: Any,
    mode: str,
    input_size: int,
    hidden_size: int,
    layers: int,
    bias: bool,
    bidirectional: bool,
    proj_size: int,
    dtype: DType,
) -> None:
    add_layers(module, mode, input_size, hidden_size, layers, bias, bidirectional, proj_size, dtype)
    module.reset_parameters()


def reset_recurrent(module: Core, hidden_size: int) -> None:
    bound = 1 / math.sqrt(hidden_size) if hidden_size > 0 else 0.0
    for _, parameter in module._named_parameters():
        init.uniform_(parameter, -bound, bound)


def layer_weights(module: Core, layers: int, bidirectional: bool) -> list[list[Tensor]]:
    suffixes = (suffix for layer in range(layers) for suffix in _suffixes(layer, bidirectional))
    return [[tensor for tensor in _weights(module, suffix) if tensor is not None] for suffix in suffixes]


@overload
def run_cell(
    module: Core,
    mode: Literal["lstm"],
    input: Tensor,
    hx: Any,
    *,
    tanh: Operation,
    relu: Operation,
    gru_state: Operation,
    lstm_cell_state: Operation,
    lstm_hidden_state: Operation,
) -> tuple[Tensor, Tensor]: ...
@overload
def run_cell(
    module: Core,
    mode: str,
    input: Tensor,
    hx: Any,
    *,
    tanh: Operation,
    relu: Operation,
    gru_state: Operation,
    lstm_cell_state: Operation,
    lstm_hidden_state: Operation,
) -> Any: ...
def run_cell(
    module: Core,
    mode: str,
    input: Tensor,
    hx: Any,
    *,
    tanh: Operation,
    relu: Operation,
    gru_state: Operation,
    lstm_cell_state: Operation,
    lstm_hidden_state: Operation,
) -> Any:
    if mode not in _GATES:
        raise RuntimeError(f"nonlinearity must be 'tanh' or 'relu', got {mode!r}")
    weights = _weights(module, "")
    if array_of(input, "input").ndim not in (1, 2):
        raise ValueError(f"input must have 1 or 2 dimensions, got {input.dim()}")
    _check_features(input, weights)
    state = _initial_state(mode, hx, input, tuple(input.shape[:-1]), weights)
    cell = _Cell(mode, tanh if mode == "tanh" else relu, gru_state, lstm_cell_state, lstm_hidden_state)
    state = cell.step(apply_linear(input, weights.weight_ih, weights.bias_ih), state, weights)
    return state if mode == "lstm" else state[0]


def run_layers(
    module: Core,
    mode: str,
    input: Any,
    hx: Any,
    layers: int,
    batch_first: bool,
    dropout_p: float,
    bidirectional: bool,
    *,
    tanh: Operation,
    relu: Operation,
    gru_state: Operation,
    lstm_cell_state: Operation,
    lstm_hidden_state: Operation,
) -> tuple[Any, Any]:
    """Works on packed steps; a padded batch is the case in which every step has all the rows."""
    first, packed = _weights(module, "_l0"), input if isinstance(input, PackedSequence) else None
    data, sizes, batch = _packed_steps(packed) if packed else _padded_steps(input, batch_first)
    _check_features(data, first)
    initial = _initial_state(mode, hx, data, (layers * (1 + bidirectional), *batch), first)
    initial = tuple(
        _reorder(part if batch else part.unsqueeze(1), packed and packed.sorted_indices) for part in initial
    )
    cell = _Cell(mode, tanh if mode == "tanh" else relu, gru_state, lstm_cell_state, lstm_hidden_state)
    starts, finals = iter(zip(*(part.unbind(0) for part in initial), strict=True)), []
    for layer in range(layers):
        if layer and dropout_p:
            data = drop(data, dropout_p, training=True, inplace=False)
        outputs = []
        for suffix in _suffixes(layer, bidirectional):
            scan = _scan_backward if suffix.endswith("reverse") else _scan_forward
            weights = _weights(module, suffix)
            hiddens, final = scan(
                cell,
                apply_linear(data, weights.weight_ih, weights.bias_ih).split(sizes),
                next(starts),
                weights,
            )
            outputs.append(ops.cat(hiddens))
            finals.append(final)
        data = ops.cat(outputs, 1) if bidirectional else outputs[0]
    stacked = (
        _reorder(ops.stack(parts), packed and packed.unsorted_indices) for parts in zip(*finals, strict=True)
    )
    state = tuple(part if batch else part.squeeze(1) for part in stacked)
    if packed:
        output: Any = packed._replace(data=data)
    else:
        output = data.reshape(len(sizes), *batch, data.size(1))
        output = output.transpose(0, 1) if batch and batch_first else output
    return output, state if mode == "lstm" else state[0]


def _suffixes(layer: int, bidirectional: bool) -> list[str]:
    return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + bidirectional]


def _weights(module: Core, suffix: str) -> _Weights:
    """A plain tensor may stand where a parameter was, as in weight dropout and pruning."""
    tables = ChainMap[str, Any](module._parameters, vars(module))
    return _Weights._make(tables.get(name + suffix) for name in _Weights._fields)


def _packed_steps(packed: PackedSequence) -> tuple[Tensor, list[int], tuple[int, ...]]:
    sizes = step_sizes(packed)
    if packed.data.dim() != 2:
        raise RuntimeError(f"packed data must have 2 dimensions, got {packed.data.dim()}")
    return packed.data, sizes, (sizes[0],)


def _padded_steps(input: Tensor, batch_first: bool) -> tuple[Tensor, list[int], tuple[int, ...]]:
    if array_of(input, "input").ndim not in (2, 3):
        raise ValueError(f"input must have 2 or 3 dimensions, got {input.dim()}")
    steps = input.transpose(0, 1) if batch_first and input.dim() == 3 else input
    if not len(steps):
        raise RuntimeError("input must have at least one step")
    batch = tuple(steps.shape[1:-1])
    return steps.flatten(0, -2), [math.prod(batch)] * len(steps), batch


def _check_features(input: Tensor, weights: _Weights) -> None:
    if input.size(-1) != weights.weight_ih.size(1):
        raise RuntimeError(f"input must have {weights.weight_ih.size(1)} features, got {input.size(-1)}")


def _initial_state(mode: str, hx: Any, like: Tensor, leading: tuple[int, ...], weights: _Weights) -> State:
    gates, output_size = weights.weight_hh.shape
    shapes = [(*leading, output_size), (*leading, gates // 4)][: 1 + (mode == "lstm")]
    if hx is None:
        return tuple(like.new_zeros(shape) for shape in shapes)
    state = (hx,) if isinstance(hx, Tensor) else tuple(hx)
    given = [array_of(part, "hx").shape for part in state]
    if given != shapes:
        wanted = " and ".join(str(list(shape)) for shape in shapes)
        raise RuntimeError(
            f"hx must have the shape {wanted}, got {' and '.join(str(list(shape)) for shape in given)}"
        )
    return state


def _reorder(state: Tensor, order: Any) -> Tensor:
    return state if order is None else state.index_select(1, order)


def _scan_forward(
    cell: _Cell, steps: Sequence[Tensor], state: State, weights: _Weights
) -> tuple[list[Tensor], State]:
    hiddens, ended = [], []
    for step in steps:
        if len(step) < len(state[0]):
            ended.append(tuple(part[len(step) :] for part in state))
            state = tuple(part[: len(step)] for part in state)
        state = cell.step(step, state, weights)
        hiddens.append(state[0])
    return hiddens, tuple(ops.cat(parts) for parts in zip(state, *reversed(ended), strict=True))


def _scan_backward(
    cell: _Cell, steps: Sequence[Tensor], initial: State, weights: _Weights
) -> tuple[list[Tensor], State]:
    hiddens, state = [], tuple(part[: len(steps[-1])] for part in initial)
    for step in reversed(steps):
        if len(step) > len(state[0]):
            state = tuple(
                ops.cat([part, start[len(part) : len(step)]])
                for part, start in zip(state, initial, strict=True)
            )
        state = cell.step(step, state, weights)
        hiddens.append(state[0])
    return hiddens[::-1], state

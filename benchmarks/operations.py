"""Times every activation, loss and distance beside PyTorch eager, torch.compile and NumPy."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

import penlight
from benchmarks.timing import THREADS, best_times, resident_peak, traced_peak
from benchmarks.workloads import WORKLOADS, Array, Workload, arrays, modules

SIZES = (64, 65_536, 4_194_304, 41_943_040)
PEERS = ("eager", "compile", "numpy")
Call = Callable[[], Any]


@dataclass(frozen=True)
class Measurement:
    module: str
    group: str
    elements: int
    backward: bool
    seconds: dict[str, float]
    """By contender, and empty if penlight's result is not eager's."""
    peak_bytes: dict[str, int]
    share_of_limit: float | None = None
    """The time that memory needs for the same bytes, over penlight's."""


def measure(
    names: Sequence[str], sizes: Sequence[int], peers: Sequence[str], rounds: int
) -> Iterator[Measurement]:
    groups = modules()
    cases = [(size, name, backward) for size in sizes for name in names for backward in (False, True)]
    for size, name, backward in tqdm(cases, unit="case", disable=None):
        workload, largest = WORKLOADS.get(name, Workload()), size == SIZES[-1]
        inputs = arrays(workload.inputs, size)
        case = f"{name} at {size} elements{', backward' * backward}"
        calls = _agreeing(case, _contenders(name, workload, inputs, backward, ("eager", *peers)))
        if "penlight" not in calls:
            yield Measurement(name, groups[name], size, backward, {}, {})
            continue
        peaks = {
            who: (resident_peak if who in ("eager", "compile") else traced_peak)(call)
            for who, call in calls.items()
            if largest
        }
        seconds, share = best_times(calls, max(2, rounds // 2) if largest else rounds), None
        if largest and workload.cheap and not backward:
            # These two are quick and close, so they get more turns than the slow peers can afford.
            limit = _bandwidth_limit(inputs, writes=groups[name] == "activations")
            pair = best_times({"penlight": calls["penlight"], "limit": limit}, 5 * rounds)
            share = pair["limit"] / pair["penlight"]
        yield Measurement(name, groups[name], size, backward, seconds, peaks, share)


def _contenders(
    name: str, workload: Workload, inputs: list[Array], backward: bool, peers: Sequence[str]
) -> dict[str, Call]:
    ours, theirs = (getattr(library.nn, name)(**workload.options).eval() for library in (penlight, torch))
    if backward:
        calls = {"penlight": _with_backward(penlight, ours, inputs)}
    else:
        calls = {"penlight": lambda: ours(*inputs)}
        theirs.requires_grad_(False)
        if "numpy" in peers and (plain := workload.numpy):
            calls["numpy"] = lambda: plain(*inputs)
    torch.compiler.reset()
    for peer, module in (("eager", theirs), ("compile", torch.compile(theirs, dynamic=False))):
        if peer in peers and (peer == "eager" or workload.compiles):
            calls[peer] = _with_backward(torch, module, inputs) if backward else _forward(module, inputs)
    return calls


def _forward(module: Any, inputs: list[Array]) -> Call:
    tensors = [torch.from_numpy(array) for array in inputs]
    return lambda: module(*tensors)


def _with_backward(library: Any, module: Any, inputs: list[Array]) -> Call:
    """Gives the first input's gradient, for a dense upstream gradient unless the output is one number."""
    first, *others = (library.from_numpy(array) for array in inputs)
    shape = tuple(module(first.requires_grad_(), *others).shape)
    upstream = (
        library.from_numpy(
            arrays(("probability",), inputs[0].size)[0].ravel()[: np.prod(shape)].reshape(shape)
        )
        if shape
        else None
    )

    def call() -> Any:
        module(first, *others).backward(upstream)
        gradient, first.grad = first.grad, None
        return gradient

    return call


def _agreeing(case: str, calls: dict[str, Call]) -> dict[str, Call]:
    """A fast wrong answer is no result. Eager is the judge: penlight must agree, and another peer is dropped."""
    expected = np.asarray(calls["eager"]())
    # The bound leaves room for peers that sum 40 million floats in float32.
    bound = 2e-3 * float(np.abs(expected).max())
    kept = dict(calls)
    for who in calls.keys() - {"eager"}:
        result = np.asarray(calls[who]())
        # A kink's side may differ by one rounding, which changes a gradient at a few elements in millions.
        wrong = np.count_nonzero(~(np.abs(result - expected) <= bound))
        if result.shape != expected.shape or wrong > expected.size // 100_000:
            tqdm.write(f"{case}: {who} and eager disagree at {wrong} of {expected.size} elements", sys.stderr)
            del kept[who]
    return kept


def _bandwidth_limit(inputs: list[Array], writes: bool) -> Call:
    """The least work on the same bytes, on the same threads: a copy into mapped memory, or one read."""
    pool = ThreadPoolExecutor(THREADS)
    sources = [part for array in inputs for part in np.split(array.view(np.int32), THREADS)]
    targets = [np.ones_like(part) for part in sources if writes]
    return lambda: list(pool.map(np.copyto, targets, sources) if writes else pool.map(np.max, sources))

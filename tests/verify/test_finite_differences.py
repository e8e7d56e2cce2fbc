"""Every module's gradients against central differences of its own outputs, on the cases that `verify` derives."""

import itertools
import warnings
from dataclasses import replace

import numpy as np
import pytest

from pagebind.semantics.verification import Snippet
from pagebind.verify.makers import generator, map_leaves
from pagebind.verify.run import Run, output_weights
from support.cases import basic_scopes, families, penlight

STEP = 1e-6

# Where PyTorch defines a gradient that is not the derivative, and we follow it.
NOT_DERIVATIVES = {
    "Embedding": "padding_idx is not None or max_norm is not None or scale_grad_by_freq",
    "EmbeddingBag": "max_norm is not None or scale_grad_by_freq",
    "CosineSimilarity": "eps > 1",  # a norm below eps is clamped without a gradient
    "GaussianNLLLoss": "eps > 0.1",  # likewise a variance
    "CTCLoss": "True",  # that of the logits behind log_probs; see the last test
    "CrossMapLRN2d": "True",  # the original's approximation; the record has PyTorch's
}


def observed(scope, leaf=None, step=0.0):
    """The outcome after moving an input, given by its place, or all the parameters, along a fixed direction."""
    places = itertools.count()

    def move(value):
        is_chosen = isinstance(value, np.ndarray) and f"input {next(places)}" == leaf
        return np.asarray(value + step * direction(leaf, value.shape)) if is_chosen else value

    positional, keywords = map_leaves(move, (scope.arguments.positional, scope.arguments.keywords))
    face = penlight()
    face.seed(0)
    run = Run(
        face, scope.subject, scope.case, replace(scope.arguments, positional=positional, keywords=keywords)
    )
    run.construct()
    run.load_state()
    for name, parameter in face.parameters(run.module).items():
        if leaf == "parameters" and parameter.requires_grad:
            parameter.detach().numpy()[...] += step * direction(name, parameter.shape)
    return run.call()


def direction(name, shape):
    return generator("direction", name).standard_normal(tuple(shape))


def objective(scope, outcome):
    outputs = {name: array for (_, name), array in outcome.numbers.items() if name.startswith("output")}
    reals = {name: array for name, array in outputs.items() if array.dtype.kind == "f"}
    return sum((array * output_weights(scope.case, name, array.shape)).sum() for name, array in reals.items())


def slopes(scope):
    """For each input and for the parameters: the slope by backward, and by differences."""
    try:
        outcome = observed(scope)
    except (ValueError, RuntimeError, AssertionError, TypeError):
        return  # the constructor refuses this option
    assert outcome.backward_failure is None
    if not np.isfinite(objective(scope, outcome)):
        return  # as when padding with NaN
    claimed = {}
    for (aspect, label), gradient in outcome.numbers.items():
        if aspect == "gradient":
            name = label.removeprefix("the gradient of ")
            leaf = name if name.startswith("input ") else "parameters"
            claimed[leaf] = claimed.get(leaf, 0) + (gradient * direction(name, gradient.shape)).sum()
    for leaf, slope in claimed.items():
        ends = [observed(scope, leaf, step) for step in (STEP, -STEP)]
        assert not any(end.refusal for end in ends)
        yield leaf, slope, (objective(scope, ends[0]) - objective(scope, ends[1])) / (2 * STEP)


def is_derivative(scope):
    condition = NOT_DERIVATIVES.get(scope.subject.name, "False")
    return not scope.holds(Snippet.from_toml(condition, scope.subject.entry.position))


@pytest.mark.parametrize("family", [name for name, family in families().items() if family[0].is_module])
def test_gradients_are_derivatives(family):
    wrong = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for subject in (subject for subject in families()[family] if subject.is_module):
            scopes = list(filter(is_derivative, basic_scopes(subject)))
            found = [(scope.case.seed[1], *row) for scope in scopes for row in slopes(scope)]
            assert found or not (scopes and subject.calls[0].positional), f"{subject.name} has no gradient"
            wrong += ((subject.name, *row) for row in found if row[2] != pytest.approx(row[3], 1e-5, 1e-6))
    assert wrong == []


def test_the_gradient_of_ctc_is_a_derivative_through_log_softmax():
    library = penlight().library
    logits, step = direction("logits", (9, 2, 5)), STEP * direction("step", (9, 2, 5))

    def loss(values):
        log_probs = library.nn.functional.log_softmax(values, -1)
        return library.nn.CTCLoss()(log_probs, np.array([[1, 2, 2], [4, 3, 1]]), (9, 7), (3, 2))

    leaf = library.tensor(logits, requires_grad=True)
    loss(leaf).backward()
    expected = (loss(logits + step) - loss(logits - step)) / 2
    assert (leaf.grad.numpy() * step).sum() == pytest.approx(expected, 1e-6, 0)

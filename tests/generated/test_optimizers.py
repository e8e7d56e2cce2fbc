import copy
import inspect
import pickle

import numpy as np
import pytest

import penlight as pl
from penlight import nn, optim

CONFIGURATIONS = [
    ("SGD", {"lr": 0.05}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "dampening": 0.2, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.02, "momentum": 0.8, "nesterov": True}),
    ("Adam", {"lr": 0.05}),
    ("Adam", {"lr": 0.1, "betas": (0.7, 0.6), "eps": 1e-3, "weight_decay": 0.1, "amsgrad": True}),
    ("AdamW", {}),
    ("AdamW", {"lr": 0.1, "betas": (0.8, 0.5), "weight_decay": 0.3, "amsgrad": True}),
    ("Adagrad", {}),
    (
        "Adagrad",
        {"lr": 0.3, "lr_decay": 0.1, "weight_decay": 0.1, "initial_accumulator_value": 0.5, "eps": 1e-3},
    ),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.8, "eps": 1e-3, "weight_decay": 0.1, "momentum": 0.5, "centered": True}),
    ("Adadelta", {}),
    ("Adadelta", {"lr": 2.0, "rho": 0.5, "eps": 1e-3, "weight_decay": 0.1}),
    ("LBFGS", {"lr": 0.2, "max_iter": 2, "history_size": 3}),
    ("LBFGS", {"lr": 30.0, "max_iter": 2, "max_eval": 9, "line_search_fn": "strong_wolfe"}),
    ("LBFGS", {"lr": 0.001, "max_iter": 1, "max_eval": 6, "line_search_fn": "strong_wolfe"}),
]
NAMES = list(dict(CONFIGURATIONS))
ONLY_IN_OPTIM = [
    *((name, {"maximize": True, "lr": 0.002, "weight_decay": 0.1}) for name in NAMES if name != "LBFGS"),
    ("Adam", {"lr": 0.1, "weight_decay": 0.2, "decoupled_weight_decay": True}),
]


def parameters(lib, dtype=np.float64):
    """A matrix that is not contiguous, a vector, a scalar, and one that never gets a gradient."""
    random = np.random.default_rng(0)
    arrays = [random.normal(size=(5, 7)).T, random.normal(size=5), np.array(0.5), np.ones(2)]
    return [lib.from_numpy(array.astype(dtype)).requires_grad_() for array in arrays]


def train(lib, params, optimizer, steps, scheduler=None):
    weight, bias, scale, _ = params
    random = np.random.default_rng(1)
    x, y = (lib.tensor(random.normal(size=shape)).to(weight.dtype) for shape in ((30, 7), (30, 5)))

    def closure():
        optimizer.zero_grad()
        loss = (((x @ weight + bias).tanh() * scale - y) ** 2).mean() + 0.01 * (weight**2).sum()
        loss.backward()
        return loss

    for _ in range(steps):
        assert optimizer.step(closure).requires_grad
        if scheduler:
            scheduler.step()
    return np.concatenate([param.detach().numpy().ravel() for param in params])


def pages_options(name, options):
    made = getattr(pl, f"{name}Options")(*([1.0] if name == "SGD" else []))
    for key, value in options.items():
        getattr(made, key)(value)
    return made


@pytest.mark.parametrize(("name", "options"), CONFIGURATIONS + ONLY_IN_OPTIM)
def test_twenty_steps_match_pytorch(name, options, torch):
    def run(lib, dtype):
        params = parameters(lib, dtype)
        if lib is torch:  # its LBFGS takes only contiguous parameters
            params[0] = params[0].detach().contiguous().requires_grad_()
        optimizer = getattr(lib.optim, name)(params, **options)
        return train(lib, params, optimizer, 20), optimizer

    (ours, optimizer), (exact, reference) = run(pl, np.float64), run(torch, np.float64)
    np.testing.assert_allclose(ours, exact, atol=1e-9, rtol=0)
    # A line search magnifies rounding, so float32 is held to the error that PyTorch's own float32 has.
    our_error, their_error = (np.abs(run(lib, np.float32)[0] - exact).max() for lib in (pl, torch))
    assert our_error <= max(2e-6, 4 * their_error)
    saved, expected = optimizer.state_dict(), reference.state_dict()
    assert saved["param_groups"] == expected["param_groups"] and repr(optimizer) == repr(reference)
    for number, held in saved["state"].items():
        assert held.keys() == expected["state"][number].keys() - {"al"}  # scratch space in PyTorch's LBFGS


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_pytorchs(name, torch):
    def listed(module):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()
        ]

    assert listed(optim) == listed(torch.optim)


@pytest.mark.parametrize(("name", "options"), CONFIGURATIONS)
def test_both_faces_take_the_same_steps(name, options):
    first, second = parameters(pl), parameters(pl)
    optimizer, twin = (
        getattr(optim, name)(first, **options),
        getattr(pl, name)(second, pages_options(name, options)),
    )
    expected = train(pl, first, optimizer, 7, optim.lr_scheduler.StepLR(optimizer, 3, 0.5))
    np.testing.assert_array_equal(train(pl, second, pl.Optimizer(twin), 7, pl.StepLR(twin, 3, 0.5)), expected)


def through_file(old, new, path):
    pl.save(old.state_dict(), path)
    new.load_state_dict(pl.load(path))


def through_archive(old, new, path):
    if isinstance(old, optim.Optimizer):
        pl.save(old.state_dict(), path)
    else:
        written = pl.OutputArchive()
        old.save(written)
        written.save_to(path)
    read = pl.InputArchive()
    read.load_from(path)
    new.load(read)


@pytest.mark.parametrize("faces", ["optim to optim", "pages to pages", "optim to pages"])
@pytest.mark.parametrize(("name", "options"), CONFIGURATIONS)
def test_training_resumes_bit_for_bit(name, options, faces, tmp_path):
    def make(face, params, options):
        if face == "optim":
            return getattr(optim, name)(params, **options)
        return getattr(pl, name)(params, pages_options(name, options))

    source, _, target = faces.split()
    params = parameters(pl, np.float32)
    optimizer = make(source, params, options)
    train(pl, params, optimizer, 4)
    copies = [param.detach().clone().requires_grad_() for param in params]
    resumed = make(target, copies, {})
    (through_file if target == "optim" else through_archive)(optimizer, resumed, tmp_path / "state")
    np.testing.assert_array_equal(train(pl, copies, resumed, 4), train(pl, params, optimizer, 4))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize("face", [optim, pl])
def test_a_copy_trains_on_its_own(face, duplicate):
    params = parameters(pl)
    optimizer = face.Adam(params)
    train(pl, params, optimizer, 2)
    twin = duplicate((params, optimizer))
    np.testing.assert_array_equal(train(pl, *twin, 2), train(pl, params, optimizer, 2))


def test_groups_have_their_own_options_on_both_faces(torch):
    def grouped(lib, module):
        params = parameters(lib)
        optimizer = module.SGD([{"params": params[0], "lr": 0.3}, {"params": params[1:2]}], 0.1, momentum=0.5)
        optimizer.add_param_group({"params": params[2:], "momentum": 0})
        optimizer.param_groups[1]["lr"] = 0.2
        return train(lib, params, optimizer, 5)

    params, options = parameters(pl), pl.SGDOptions(0.1).momentum(0.5)
    groups = [
        pl.OptimizerParamGroup(params[:1], pl.SGDOptions(0.3).momentum(0.5)),
        pl.OptimizerParamGroup(params[1:2]),
    ]
    optimizer = pl.SGD(groups, options)
    optimizer.add_param_group(pl.OptimizerParamGroup(params[2:], pl.SGDOptions(0.1)))
    pl.SGDOptions(optimizer.param_groups().get(1).options()).lr().put(0.2)
    assert (optimizer.size(), optimizer.parameters().size()) == (4, 1)
    assert optimizer.defaults().equals(options) and not options.clone().lr(2).equals(options)
    for result in (grouped(pl, optim), train(pl, params, optimizer, 5)):
        np.testing.assert_allclose(result, grouped(torch, torch.optim), atol=1e-12)


@pytest.mark.filterwarnings("ignore:Detected call")
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("StepLR", (3, 0.5)),
        ("MultiStepLR", ([2, 5, 5],)),
        ("ExponentialLR", (0.9,)),
        ("LambdaLR", (lambda epoch: 1 / (1 + epoch),)),
        ("CosineAnnealingLR", (4, 0.01)),
    ],
)
def test_schedules_match_pytorch_and_resume(name, arguments, torch):
    def rates(lib, restarts):
        def make():
            optimizer = lib.optim.SGD([{"params": lib.ones(1)}, {"params": lib.ones(1), "lr": 0.5}], 0.1)
            return optimizer, getattr(lib.optim.lr_scheduler, name)(optimizer, *arguments)

        (optimizer, scheduler), seen = make(), []
        for _ in range(11):
            seen.append([*scheduler.get_last_lr(), optimizer.param_groups[1]["lr"]])
            scheduler.step()
            if restarts:
                saved = optimizer.state_dict(), scheduler.state_dict()
                optimizer, scheduler = make()
                optimizer.load_state_dict(saved[0])
                scheduler.load_state_dict(saved[1])
        return seen

    np.testing.assert_allclose(rates(pl, True), rates(torch, False), rtol=1e-12)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        ("optim.SGD([])", ValueError, "empty parameter list"),
        ("optim.SGD(p[0])", TypeError, "iterable of Tensors"),
        ("optim.SGD(nn.PReLU())", TypeError, r"model\.parameters\(\)"),
        ("optim.SGD([np.ones(1)])", TypeError, "only optimize Tensors"),
        ("optim.SGD([p[0] * 2])", ValueError, "not a leaf"),
        ("optim.SGD([{'params': p}, {'params': p[:1]}])", ValueError, "more than one"),
        ("optim.SGD(p, lr=-1)", ValueError, "lr must not be negative"),
        ("optim.SGD(p, nesterov=True)", ValueError, "Nesterov"),
        ("optim.Adam(p, betas=(0.9, 1))", ValueError, "betas"),
        ("optim.LBFGS(p).step()", TypeError, "closure"),
        ("optim.Adam(p).load_state_dict(optim.SGD(p).state_dict())", ValueError, "not Adam's"),
        ("optim.Adam(p).load_state_dict(optim.Adam(p[1:]).state_dict())", ValueError, r"sizes \[3\]"),
        ("optim.lr_scheduler.StepLR(optim.SGD(p), 0)", ValueError, "step_size"),
        ("pl.Adam(p, pl.AdamOptions(-1))", ValueError, "lr must not be negative"),
        ("pl.Adam(p, pl.SGDOptions(1))", TypeError, "AdamOptions"),
        ("pl.Adam([pl.OptimizerParamGroup(p, pl.SGDOptions(1))])", TypeError, "needs AdamOptions"),
        ("pl.Adam(p).load(pl.InputArchive())", ValueError, "state_dict"),
        ("pl.Adam(None).step()", RuntimeError, "null"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        eval(mistake, {"p": parameters(pl), "optim": optim, "pl": pl, "nn": nn, "np": np})


def test_state_of_other_shapes_is_refused_and_changes_nothing():
    params = parameters(pl)
    optimizer, other = optim.Adam(params, lr=0.5), optim.Adam(params[::-1])
    train(pl, params, optimizer, 1)
    with pytest.raises(ValueError, match="exp_avg of parameter 0 has shape"):
        other.load_state_dict(optimizer.state_dict())
    assert other.param_groups[0]["lr"] == 1e-3 and not other.state


def test_a_step_invalidates_a_graph_that_saved_the_parameter():
    layer = nn.PReLU()
    optimizer = pl.SGD(layer.parameters(), pl.SGDOptions(0.1))
    loss = (layer.weight * layer.weight).sum()
    loss.backward(retain_graph=True)
    optimizer.step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()

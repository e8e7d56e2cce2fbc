import io
import json
import os
import pickle
import shlex
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from safetensors.numpy import load_file, save

import penlight as pl
from pagebind_runtime.torch.module import Module
from pagebind_runtime.torch.serialization import from_bytes, to_bytes


@pytest.fixture
def path(tmp_path):
    return tmp_path / "any name.pt"


def test_a_state_dict_is_plain_safetensors_in_order(path):
    weight = pl.arange(6.0).view(2, 3)
    state = {"z": weight.t(), "tied": weight, "again": weight, "count": pl.tensor(3), "none": pl.zeros(0, 2)}
    state |= {"mask": weight > 2, "swapped": np.ones(2, ">f8"), "wide": weight[0].expand(2, 3)}
    pl.save(state, path)
    loaded = pl.load(path, map_location="cpu", weights_only=True)
    assert list(loaded) == list(state)
    for key, array in load_file(path).items():
        np.testing.assert_array_equal(array, pl.as_tensor(state[key]).numpy(), strict=True)
        np.testing.assert_array_equal(loaded[key].numpy(), array, strict=True)
    for tensor in loaded.values():
        tensor.zero_()


def test_nested_state_keeps_its_types():
    rest = {"betas": (0.9, 0.1 + 0.2), "best": float("inf"), "name": "é", "flags": [None, True], 7: {}}
    file = io.BytesIO()
    pl.save({"state": {0: {"a": pl.ones(1)}, "0": {"a": pl.zeros(1)}}, **rest}, file)
    loaded = pl.load(io.BytesIO(file.getvalue()))
    state = loaded.pop("state")
    assert repr(loaded) == repr(rest) and (state[0]["a"].item(), state["0"]["a"].item()) == (1, 0)
    assert from_bytes(to_bytes(pl.tensor(2.5))).item() == 2.5


def test_half_precision_from_pytorch_is_widened(path, torch):
    from safetensors.torch import save_file

    values = torch.tensor([[1.5, -3.1e4, 1e-3, torch.inf]])
    state = {"brain": values.bfloat16(), "half": values.half()}
    save_file(state, path)
    for key, tensor in pl.load(path).items():
        np.testing.assert_array_equal(tensor.numpy(), state[key].float().numpy(), strict=True)


def test_a_pickle_is_refused_with_a_line_that_converts_it(path, torch):
    weight = torch.arange(6.0).view(2, 3)
    torch.save({"a": weight, "tied": weight.t()}, path)
    with pytest.raises(RuntimeError, match="pickle") as error:
        pl.load(path)
    subprocess.run([sys.executable, *shlex.split(str(error.value).splitlines()[-1])[1:]], check=True)
    assert pl.load(path.with_suffix(".safetensors"))["tied"].tolist() == weight.t().tolist()


GOOD = to_bytes({"step": 1, "weight": pl.ones(4)})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (GOOD[:-1], "damaged or incomplete"),
        (GOOD[:20], "damaged or incomplete"),
        (pickle.dumps({"a": 1}), "pickle"),
        (b"\x93NUMPY\x01\x00", "numpy.load"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<html>Not found</html>", "not a safetensors file"),
        (save({}, {"penlight": json.dumps({"format": 2})}), "format 2"),
        (save({}, {"penlight": json.dumps({"format": 1, "structure": {"tensor": "gone"}})}), "metadata"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(RuntimeError, match=rf"any name\.pt.*{cause}"):
        pl.load(path)


@given(st.integers(0, len(GOOD) - 1), st.integers(0, 255))
def test_a_changed_byte_gives_a_result_or_our_error(position, byte):
    try:
        loaded = from_bytes(GOOD[:position] + bytes([byte]) + GOOD[position + 1 :])
    except RuntimeError as error:
        assert str(error).startswith("cannot load")
    else:
        assert isinstance(loaded, dict)


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(path, monkeypatch):
    pl.save({"a": pl.ones(1)}, path)
    with pytest.raises(TypeError, match=r"Module at 'model'.*state_dict"):
        pl.save({"model": Module()}, path)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*any name"):
        pl.save({"a": pl.zeros(1)}, path)
    assert pl.load(path)["a"].item() == 1 and list(path.parent.iterdir()) == [path]


def test_saving_follows_a_link_and_keeps_permissions(path):
    path.touch(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    pl.save({"a": 1}, link)
    assert link.is_symlink() and pl.load(path) == {"a": 1} and path.stat().st_mode & 0o777 == 0o600


def test_tied_tensors_load_as_one_memory_and_equal_ones_do_not():
    weight = pl.ones(2)
    loaded = from_bytes(to_bytes({"a": weight, "b": weight.data, "equal": pl.ones(2)}))
    loaded["a"].add_(1)
    assert [tensor.tolist() for tensor in loaded.values()] == [[2, 2], [2, 2], [1, 1]]

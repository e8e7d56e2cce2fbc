import numpy as np
import pytest

from support.native import load_unit

X = np.ones(4, np.float32)


def test_scalars_and_missing_arrays_arrive(probe):
    out = np.empty(4)
    probe.scalars(1, 1, out, np.int64(-(2**40)), 3, "yes", np.array([True]))
    assert out.tolist() == [-(2**40), 3, 1, 1]
    probe.scalars(1, 1, out, -1, -1.0, 0, None)
    assert out.tolist() == [-1, -1, 0, -1]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((0, [1.0], None, X), TypeError, "lanewise: x must be a NumPy array"),
        ((0, X.astype(int), None, X), TypeError, "x must be float32 or float64, not int64"),
        ((0, X, X.astype(float), X), TypeError, "y must be float32, like the arrays before it, not float64"),
        ((0, X.repeat(2)[::2], None, X), ValueError, "x must be contiguous"),
        ((0, X.astype(">f4"), None, X), ValueError, "x must be aligned and in native byte order"),
        ((0, np.frombuffer(bytes(17), "f", offset=1), None, X), ValueError, "x must be aligned"),
        ((0, X, None, np.frombuffer(bytes(16), "f")), ValueError, "out must be writable"),
        ((0.5, X, None, X), TypeError, "which must be an integer"),
        ((2**70, X, None, X), OverflowError, "which must be an integer of at most 64 bits"),
        ((0, X, X), TypeError, "takes a count, a cost and 4 arguments"),
    ],
)
def test_a_wrong_argument_is_named(probe, arguments, error, message):
    with pytest.raises(error, match=message):
        probe.lanewise(4, 1, *arguments)


def test_scratch_is_aligned_and_its_failure_is_a_memory_error(probe):
    assert probe.use_scratch(64, 2**20, 1000) == 0
    with pytest.raises(MemoryError):
        probe.use_scratch(1, 1, 2**62)
    assert probe.use_scratch(1, 1, 1000) == 0


def test_an_instruction_set_that_the_processor_lacks_is_refused(probe_folder, monkeypatch):
    monkeypatch.setenv("PENLIGHT_ISA", "avx9")
    with pytest.raises(ImportError, match="PENLIGHT_ISA is 'avx9', but this processor runs"):
        load_unit(probe_folder, "probe", "probe")

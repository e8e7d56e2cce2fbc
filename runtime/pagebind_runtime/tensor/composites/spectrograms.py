"""The short-time Fourier transform, and its inverse."""

from __future__ import annotations

from ..core import Tensor
from ..table import ops


def _window(window: Tensor | None, like: Tensor, n_fft: int, win_length: int | None) -> Tensor:
    """In the middle of `n_fft` samples."""
    length = n_fft if win_length is None else win_length
    window = like.new_ones(length, dtype=like.dtype.to_real()) if window is None else window
    if window.shape != (length,) or not 0 < length <= n_fft:
        raise RuntimeError(
            f"window must be a vector of win_length={length} values, at most n_fft={n_fft}; got {list(window.shape)}"
        )
    before = (n_fft - length) // 2
    return ops.constant_pad_nd(window, (before, n_fft - length - before))


def _padded(signal: Tensor, amount: int, mode: str) -> Tensor:
    if mode == "constant":
        return ops.constant_pad_nd(signal, (amount, amount))
    last = signal.size(-1) - 1
    if mode not in ("reflect", "replicate", "circular") or (mode == "reflect" and amount > last):
        raise RuntimeError(f"cannot pad {last + 1} samples by {amount} with the mode {mode!r}")
    places = ops.arange(-amount, last + 1 + amount)
    inside = (
        last - (last - places.abs()).abs()
        if mode == "reflect"
        else places.clamp(0, last)
        if mode == "replicate"
        else places % (last + 1)
    )
    return signal.index_select(-1, inside)


def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The frequencies of each frame, as (batch, frequency, frame)."""
    is_complex = input.is_complex() or (window is not None and window.is_complex())
    if input.ndim not in (1, 2) or (return_complex is None and not is_complex) or (onesided and is_complex):
        raise RuntimeError(
            "stft(): expected 1 or 2 dimensions, return_complex for a real signal, and no onesided for a complex one"
        )
    if align_to_window:
        if center:
            raise RuntimeError("stft(): align_to_window needs center=False")
        input = _padded(input, (n_fft - (win_length or n_fft)) // 2, "constant")
    signal = _padded(input, n_fft // 2, pad_mode) if center else input
    frames = signal.unfold(-1, n_fft, n_fft // 4 if hop_length is None else hop_length) * _window(
        window, input, n_fft, win_length
    )
    transform = ops.fft_fft if is_complex or onesided is False else ops.fft_rfft
    spectra = transform(frames, norm="ortho" if normalized else None).mT
    return ops.view_as_real(spectra) if return_complex is False else spectra


def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    is_half = input.size(-2) != n_fft if onesided is None else onesided
    if (
        not input.is_complex()
        or input.ndim not in (2, 3)
        or input.size(-2) != (n_fft // 2 + 1 if is_half else n_fft)
        or (is_half and return_complex)
    ):
        raise RuntimeError(
            f"istft(): expected what stft() gives for n_fft={n_fft}, got {input.dtype} of shape {list(input.shape)}"
        )
    hop, count, taper = (
        n_fft // 4 if hop_length is None else hop_length,
        input.size(-1),
        _window(window, input, n_fft, win_length),
    )
    transform = ops.fft_ifft if return_complex else ops.fft_irfft
    frames = transform(input.mT, n_fft, norm="ortho" if normalized else None) * taper
    places, total = (
        (ops.arange(count).unsqueeze(1) * hop + ops.arange(n_fft)).flatten(),
        n_fft + hop * (count - 1),
    )
    signal = frames.new_zeros(*frames.shape[:-2], total).index_add(-1, places, frames.flatten(-2))
    envelope = taper.new_zeros(total).index_add(0, places, taper.square().repeat(count))
    start = n_fft // 2 if center else 0
    kept = slice(start, total - start if length is None else start + length)
    if envelope[kept].abs().min() < 1e-11:
        raise RuntimeError("istft(): the windows leave a gap, so the signal cannot be recovered")
    result = signal[..., kept] / envelope[kept]
    return result if length is None else ops.constant_pad_nd(result, (0, length - result.size(-1)))

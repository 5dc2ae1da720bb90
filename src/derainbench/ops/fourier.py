"""The unnormalised real 2-D FFT and its inverse, in float32 or better, with the same values on every device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from derainbench.ops.padding import on_any_batch
from derainbench.ops.precision import at_least_float32
from derainbench.ops.pricing import fft_macs, priced

Axes = tuple[int, int]  # of the rows and the columns


def real_fft(maps: Tensor, axes: Axes = (2, 3)) -> Tensor:
    spectrum = on_any_batch(lambda batch: torch.fft.rfft2(batch, dim=axes), at_least_float32(maps))
    down, across = (_own_mirrors(maps.shape[axis]) for axis in axes)
    # These bins are real. Rounding would pick between a phase of +pi and -pi for them, differently on each device.
    _make_real(spectrum, {axes[0]: down, axes[1]: across})
    return spectrum


def inverse_real_fft(spectrum: Tensor, size: Sequence[int], axes: Axes = (2, 3)) -> Tensor:
    """The spectrum need not be that of a real image, as after a network has changed it.

    cuFFT's result is undefined for such a spectrum, so the CPU's steps are spelled out: a complex transform of the
    columns, and then a real one of the rows, whose first and last frequency lose their imaginary part.
    """

    def inverse(batch: Tensor) -> Tensor:
        rows = torch.fft.ifft(batch, dim=axes[0])
        _make_real(rows, {axes[1]: _own_mirrors(size[1])})
        return torch.fft.irfft(rows, size[1], dim=axes[1])

    def macs() -> int:
        return fft_macs(spectrum.numel() // spectrum.shape[axes[1]] * size[1], size[0] * size[1])

    with priced("fft", macs):
        return on_any_batch(inverse, spectrum)


def _make_real(spectrum: Tensor, bins: dict[int, slice]) -> None:
    """Unseen by autograd, which saves a copy: a real FFT passes no gradient through these parts anyway."""
    index = tuple(bins.get(axis, slice(None)) for axis in range(spectrum.dim()))
    spectrum.detach().imag[index].zero_()


def _own_mirrors(length: int) -> slice:
    """Frequency zero and, for an even length, the highest one."""
    return slice(None, None, length if length % 2 else length // 2)

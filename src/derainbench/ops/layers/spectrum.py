"""Amplitude and phase of the unnormalised real 2-D FFT, and back."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from derainbench.ops.fourier import inverse_real_fft, real_fft
from derainbench.ops.layers import fft
from derainbench.ops.precision import at_least_float32
from derainbench.ops.simd.threads import runs_fused
from derainbench.ops.simd.vectors import LANES

# The kernels' time grows with a length's largest prime factor.
_LARGEST_RADIX = 67


def amplitude_and_phase(maps: Tensor) -> tuple[Tensor, Tensor]:
    """(batch, H, W, channels) to two tensors of (batch, H, W // 2 + 1, channels), in float32 or better."""
    _, height, width, _ = maps.shape
    if runs_fused(maps) and _suits_kernels(height, width):
        return _ToPolar.apply(maps.contiguous())
    spectrum = real_fft(maps, axes=(1, 2))
    real, imaginary = spectrum.real.contiguous(), spectrum.imag.contiguous()
    power = torch.addcmul(real * real, imaginary, imaginary)
    present = power > fft.ABSENT**2
    phase = torch.atan2(imaginary * present, torch.where(present, real, 1.0))
    return power.clamp_min(fft.ABSENT**2).sqrt(), phase * present


def from_amplitude_and_phase(amplitude: Tensor, phase: Tensor, width: int) -> Tensor:
    _, height, half, _ = amplitude.shape
    fitting = amplitude.shape == phase.shape and half == width // 2 + 1
    if runs_fused(amplitude, phase) and fitting and _suits_kernels(height, width):
        return _FromPolar.apply(amplitude.contiguous(), phase.contiguous())
    amplitude, phase = at_least_float32(amplitude), at_least_float32(phase)
    spectrum = torch.complex(amplitude * phase.cos(), amplitude * phase.sin())
    return inverse_real_fft(spectrum, (height, width), axes=(1, 2))


def _suits_kernels(*lengths: int) -> bool:
    return all(length % 2 == 0 and fft.schedule(length).radices.max() <= _LARGEST_RADIX for length in lengths)


class _ToPolar(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor) -> tuple[Tensor, Tensor]:
        polar = _to_spectrum(fft.TO_POLAR, maps, (maps, maps), (1.0, 1.0))
        context.save_for_backward(*polar)
        return polar

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_amplitude: Tensor, d_phase: Tensor) -> Tensor:
        halves = d_amplitude.contiguous(), d_phase.contiguous()
        # The inverse transform counts each inner column twice, for its mirror image.
        return _to_maps(fft.TO_POLAR_GRADIENT, halves, context.saved_tensors, (1.0, 0.5))


class _FromPolar(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, amplitude: Tensor, phase: Tensor) -> Tensor:
        context.save_for_backward(amplitude, phase)
        gain = 1 / (amplitude.shape[1] * 2 * (amplitude.shape[2] - 1))
        return _to_maps(fft.FROM_POLAR, (amplitude, phase), (amplitude, phase), (gain, gain))

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_maps: Tensor) -> tuple[Tensor, Tensor]:
        gain = 1 / d_maps.shape[1:3].numel()
        return _to_spectrum(fft.FROM_POLAR_GRADIENT, d_maps.contiguous(), context.saved_tensors, (gain, 2 * gain))


Halves = tuple[Tensor, Tensor]


def _to_spectrum(mode: int, maps: Tensor, polar: Halves, gains: tuple[float, float]) -> Halves:
    batch, height, width, channels = maps.shape
    first, second = (maps.new_empty(batch, height, width // 2 + 1, channels) for _ in range(2))
    fft.along_rows(False, maps, first, second, *gains, *_equipment(width))
    fft.along_columns(mode, first, second, *polar, first, second, *_equipment(height))
    return first, second


def _to_maps(mode: int, halves: Halves, polar: Halves, gains: tuple[float, float]) -> Tensor:
    batch, height, half, channels = halves[0].shape
    real, imaginary = map(torch.empty_like, halves)
    maps = real.new_empty(batch, height, 2 * (half - 1), channels)
    fft.along_columns(mode, *halves, *polar, real, imaginary, *_equipment(height))
    fft.along_rows(True, maps, real, imaginary, *gains, *_equipment(maps.shape[2]))
    return maps


def _equipment(length: int) -> tuple[Any, ...]:
    return *fft.schedule(length), torch.empty(
        torch.get_num_threads(), 2 * length, 2, LANES, dtype=torch.float32, device="cpu"
    )

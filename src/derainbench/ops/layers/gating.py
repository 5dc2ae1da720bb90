"""Gates FreqMamba's two Mamba branches and sets all three side by side, in one pass."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.simd.maths import silu_and_slope
from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import LANES, address, load_some, store_some

_ABSENT = torch.empty(0, 0, 0, 0)


def gated_branches(
    features: Tensor, gate: Tensor, spatial: Tensor, band: Tensor | None, fourier: Tensor | None
) -> Tensor:
    """The channels of features + spatial * SiLU(gate), of band * SiLU(gate), and of fourier."""
    given = features, gate, spatial, band, fourier
    present = [maps for maps in given if maps is not None]
    if runs_fused(*present) and all(maps.shape == features.shape for maps in present):
        return _Gating.apply(*(_ABSENT if maps is None else maps.contiguous() for maps in given))
    gate = functional.silu(gate)
    branches = features + spatial * gate, None if band is None else band * gate, fourier
    return torch.cat([branch for branch in branches if branch is not None], dim=3)


class _Gating(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, gate: Tensor, spatial: Tensor, band: Tensor, fourier: Tensor) -> Tensor:
        output = features.new_empty(*features.shape[:3], sum(maps.shape[3] for maps in (spatial, band, fourier)))
        _forward(features, gate, spatial, band, fourier, output)
        context.save_for_backward(gate, spatial, band)
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        inputs, d_output = context.saved_tensors, d_output.contiguous()
        gradients, channels = [torch.empty_like(maps) for maps in inputs], inputs[0].shape[3]
        _backward(*inputs, d_output, *gradients)
        return d_output[..., :channels], *gradients, d_output[..., -channels:] if context.needs_input_grad[4] else None


@kernel
def _forward(
    part: int,
    parts: int,
    features: np.ndarray,
    gate: np.ndarray,
    spatial: np.ndarray,
    band: np.ndarray,
    fourier: np.ndarray,
    output: np.ndarray,
) -> None:
    channels, wide, target = gate.shape[3], output.shape[3], address(output)
    for pixel in share(gate.size // channels, part, parts):
        for c in range(0, channels, LANES):
            at, to, lanes = pixel * channels + c, pixel * wide + c, channels - c
            g = silu_and_slope(load_some(address(gate), at, lanes))[0]
            skip = load_some(address(features), at, lanes)
            store_some(target, to, lanes, skip + load_some(address(spatial), at, lanes) * g)
            if band.size:
                store_some(target, to + channels, lanes, load_some(address(band), at, lanes) * g)
            if fourier.size:
                store_some(target, to + wide - channels, lanes, load_some(address(fourier), at, lanes))


@kernel
def _backward(
    part: int,
    parts: int,
    gate: np.ndarray,
    spatial: np.ndarray,
    band: np.ndarray,
    d_output: np.ndarray,
    d_gate: np.ndarray,
    d_spatial: np.ndarray,
    d_band: np.ndarray,
) -> None:
    channels, wide, given = gate.shape[3], d_output.shape[3], address(d_output)
    for pixel in share(gate.size // channels, part, parts):
        for c in range(0, channels, LANES):
            at, to, lanes = pixel * channels + c, pixel * wide + c, channels - c
            g, slope = silu_and_slope(load_some(address(gate), at, lanes))
            d_branch = load_some(given, to, lanes)
            total = d_branch * load_some(address(spatial), at, lanes)
            store_some(address(d_spatial), at, lanes, d_branch * g)
            if band.size:
                d_branch = load_some(given, to + channels, lanes)
                total += d_branch * load_some(address(band), at, lanes)
                store_some(address(d_band), at, lanes, d_branch * g)
            store_some(address(d_gate), at, lanes, total * slope)

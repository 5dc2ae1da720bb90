"""Layer normalisation over channels. PyTorch's own spends most of its time per pixel when channels are few."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from derainbench.ops.simd.threads import kernel, runs_fused, share
from derainbench.ops.simd.vectors import (
    LANES,
    address,
    broadcast,
    lane_numbers,
    lane_sum,
    load_some,
    scratch,
    sqrt,
    store_some,
    where_less,
)

_GROUP = 8  # pixels that take each step together, so that their long chains of operations overlap


class LayerNorm(nn.LayerNorm):
    def forward(self, maps: Tensor) -> Tensor:
        if runs_fused(maps, self.weight) and maps.shape[-1:] == self.weight.shape:
            return _LayerNorm.apply(maps.contiguous(), self.weight, self.bias, self.eps)
        return super().forward(maps)


class _LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> Tensor:
        affine, output = torch.stack([weight, bias]), torch.empty_like(maps)
        _normalise(maps.view(-1), affine, epsilon, maps.new_empty(0), affine[None], output.view(-1))
        context.save_for_backward(maps, affine)
        context.epsilon = epsilon
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        maps, affine = context.saved_tensors
        d_affine, d_maps = affine.new_zeros(torch.get_num_threads(), *affine.shape), torch.empty_like(maps)
        _normalise(maps.view(-1), affine, context.epsilon, d_output.contiguous().view(-1), d_affine, d_maps.view(-1))
        return d_maps, *d_affine.sum(0), None


@kernel
def _normalise(
    part: int,
    parts: int,
    maps: np.ndarray,
    affine: np.ndarray,
    epsilon: float,
    d_output: np.ndarray,
    d_affine: np.ndarray,
    result: np.ndarray,
) -> None:
    """The output or, given `d_output`, the gradient of the maps, with this part's slab of `d_affine` added to."""
    channels, zero = affine.shape[1], broadcast(0.0)
    x, d_y, w, target = address(maps), address(d_output), address(affine), address(result)
    d_w, pixels, each = address(d_affine[part % len(d_affine)]), maps.size // channels, 1.0 / channels
    mean, scale = scratch(zero, _GROUP), scratch(zero, _GROUP)
    d_mean, d_slope = scratch(zero, _GROUP), scratch(zero, _GROUP)
    for group in share(-(-pixels // _GROUP), part, parts):
        start, count = group * _GROUP * channels, min(_GROUP, pixels - group * _GROUP)
        for p in range(count):
            total = zero
            for c in range(0, channels, LANES):
                total += load_some(x, start + p * channels + c, channels - c)
            mean[p] = lane_sum(total) * each
        for p in range(count):
            squares, total, products = zero, zero, zero
            for c in range(0, channels, LANES):
                at, lanes = start + p * channels + c, channels - c
                centred = load_some(x, at, lanes) - mean[p]
                if lanes < LANES:
                    centred = where_less(lane_numbers(), lanes, centred, 0.0)
                squares += centred * centred
                if d_output.size:
                    g = load_some(d_y, at, lanes) * load_some(w, c, lanes)
                    total, products = total + g, products + g * centred
            scale[p] = 1.0 / sqrt(lane_sum(squares) * each + epsilon)
            if d_output.size:
                d_mean[p], d_slope[p] = lane_sum(total) * each, lane_sum(products) * each * scale[p]
        for c in range(0, channels, LANES):
            lanes, d_gain, d_bias = channels - c, zero, zero
            gain, bias = load_some(w, c, lanes), load_some(w, channels + c, lanes)
            for p in range(count):
                at = start + p * channels + c
                normal = (load_some(x, at, lanes) - mean[p]) * scale[p]
                if d_output.size:
                    g = load_some(d_y, at, lanes)
                    d_gain, d_bias = d_gain + g * normal, d_bias + g
                    store_some(target, at, lanes, (g * gain - d_mean[p] - normal * d_slope[p]) * scale[p])
                else:
                    store_some(target, at, lanes, normal * gain + bias)
            if d_output.size:
                store_some(d_w, c, lanes, load_some(d_w, c, lanes) + d_gain)
                store_some(d_w, channels + c, lanes, load_some(d_w, channels + c, lanes) + d_bias)

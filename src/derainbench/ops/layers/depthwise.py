"""A depthwise 3 x 3 convolution followed by SiLU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.simd.maths import silu_and_slope
from derainbench.ops.simd.threads import kernel, runs_fused, share, sum_parts
from derainbench.ops.simd.vectors import (
    LANES,
    Pointer,
    Vector,
    address,
    broadcast,
    inlined,
    load_some,
    prefetch,
    scratch,
    store_some,
)

_PLAIN, _SILU, _GRADIENT = range(3)
_SPAN = 32  # pixels of a row that all channels go through before the next, so that they stay in the cache


class DepthwiseSilu(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1, groups=width)

    def forward(self, maps: Tensor) -> Tensor:
        if runs_fused(maps, self.weight) and maps.shape[3:] == self.weight.shape[:1]:
            return _DepthwiseSilu.apply(maps.contiguous(), self.weight, self.bias)
        return functional.silu(super().forward(maps.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)


class _DepthwiseSilu(torch.autograd.Function):
    """`taps` has nine rows of weights and then the bias. The backward pass convolves again instead of storing."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        taps = torch.cat([weight.flatten(1).T, bias[None]])
        context.save_for_backward(maps, taps)
        _convolve(_SILU, maps, taps, maps, taps[None], output := torch.empty_like(maps))
        return output

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor, ...]:
        maps, taps = context.saved_tensors
        d_taps, d_convolved = taps.new_zeros(torch.get_num_threads(), *taps.shape), torch.empty_like(maps)
        _convolve(_GRADIENT, maps, taps, d_output.contiguous(), d_taps, d_convolved)
        turned = functional.pad(taps[:9].flip(0), (0, 0, 0, 1))
        _convolve(_PLAIN, d_convolved, turned, maps, d_taps, d_maps := torch.empty_like(maps))
        d_taps = sum_parts(d_taps)
        return d_maps, d_taps[:9].T.reshape(-1, 1, 3, 3), d_taps[9]


@inlined
def _column(maps: Pointer, at: int, line: int, lanes: int, above: bool, below: bool) -> tuple[Vector, Vector, Vector]:
    zero = broadcast(0.0)
    top = load_some(maps, at - line, lanes) if above else zero
    bottom = load_some(maps, at + line, lanes) if below else zero
    return top, load_some(maps, at, lanes), bottom


@kernel
def _convolve(
    part: int,
    parts: int,
    mode: int,
    maps: np.ndarray,
    taps: np.ndarray,
    d_output: np.ndarray,
    d_taps: np.ndarray,
    result: np.ndarray,
) -> None:
    """For `_GRADIENT`, the result is the gradient before SiLU, and this part's slab of `d_taps` is added to."""
    batch, height, width, channels = maps.shape
    source, given, target, line = address(maps), address(d_output), address(result), width * channels
    taps_at, d_taps_at, zero = address(taps), address(d_taps[part % len(d_taps)]), broadcast(0.0)
    w, d_w, outside = scratch(zero, 10), scratch(zero, 10), (zero, zero, zero)
    for row in share(batch * height, part, parts):
        above, below = row % height > 0, row % height < height - 1
        for start in range(0, width, _SPAN):
            for c in range(0, channels, LANES):
                lanes, at = channels - c, row * line + start * channels + c
                for k in range(10):
                    w[k], d_w[k] = load_some(taps_at, k * channels + c, lanes), zero
                left = _column(source, at - channels, line, lanes, above, below) if start else outside
                middle = _column(source, at, line, lanes, above, below)
                for x in range(start, min(width, start + _SPAN)):
                    right = _column(source, at + channels, line, lanes, above, below) if x + 1 < width else outside
                    prefetch(source, at + 2 * line)
                    prefetch(given, at + line)
                    prefetch(target, at + line)
                    value = w[9]
                    for i in range(3):
                        value += w[3 * i] * left[i] + w[3 * i + 1] * middle[i] + w[3 * i + 2] * right[i]
                    if mode == _SILU:
                        value = silu_and_slope(value)[0]
                    elif mode == _GRADIENT:
                        value = silu_and_slope(value)[1] * load_some(given, at, lanes)
                        d_w[9] += value
                        for i in range(3):
                            d_w[3 * i] += value * left[i]
                            d_w[3 * i + 1] += value * middle[i]
                            d_w[3 * i + 2] += value * right[i]
                    store_some(target, at, lanes, value)
                    left, middle, at = middle, right, at + channels
                if mode == _GRADIENT:
                    for k in range(10):
                        store_some(
                            d_taps_at, k * channels + c, lanes, load_some(d_taps_at, k * channels + c, lanes) + d_w[k]
                        )

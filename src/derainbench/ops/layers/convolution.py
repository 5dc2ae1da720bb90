"""A 3 x 3 convolution, on the Winograd kernels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.layers.winograd import POINTS, TILES, WEIGHT_TRANSFORM, convolve
from derainbench.ops.simd.products import PANEL
from derainbench.ops.simd.threads import runs_fused, sum_parts

# With more weights than this, the transformed ones leave the second-level cache, and oneDNN is faster.
_MOST_CHANNEL_PAIRS = 96 * 96
_TRANSFORM = torch.from_numpy(WEIGHT_TRANSFORM)
_NO_MAPS, _NO_BIAS = torch.empty(0, 0, 0, 0), torch.empty(0)


class Conv3x3(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=bias)

    def forward(self, maps: Tensor) -> Tensor:
        return conv3x3(maps, self.weight, self.bias)


def conv3x3(
    maps: Tensor, weight: Tensor, bias: Tensor | None, rectified: bool = False, skip: Tensor | None = None
) -> Tensor:
    """A zero-padded convolution, then ReLU if `rectified`, then `skip` added."""
    outputs, inputs, _, _ = weight.shape
    if not runs_fused(maps, weight) or inputs * outputs > _MOST_CHANNEL_PAIRS or maps.shape[3:] != (inputs,):
        output = functional.conv2d(maps.permute(0, 3, 1, 2), weight, bias, padding=1).permute(0, 2, 3, 1)
    elif torch.is_grad_enabled():
        output = _Winograd.apply(maps.contiguous(), weight, bias)
    else:
        return _convolved(maps.contiguous(), weight, bias, rectified, skip)
    output = output.relu() if rectified else output
    return output if skip is None else output + skip


def transformed(weight: Tensor) -> Tensor:
    """As the kernels take it."""
    outputs, inputs, _, _ = weight.shape
    taps = functional.pad(weight.flatten(2), (0, 0, 0, -inputs % PANEL, 0, -outputs % PANEL))
    taps = taps.unflatten(0, (-1, PANEL)).permute(3, 0, 2, 1)
    return (_TRANSFORM @ taps.flatten(1)).view(POINTS, *taps.shape[1:])


def _work_space(points: Tensor) -> Tensor:
    # Zeroed because a last, short group of tiles is multiplied whole, and stray denormals are slow.
    return points.new_zeros(torch.get_num_threads(), points.shape[2] // PANEL + 1, TILES, POINTS, PANEL)


def _convolved(
    maps: Tensor, weight: Tensor, bias: Tensor | None, rectified: bool = False, skip: Tensor | None = None
) -> Tensor:
    points, output = transformed(weight), maps.new_empty(*maps.shape[:3], len(weight))
    bias = _NO_BIAS if bias is None else bias.contiguous()
    skip = _NO_MAPS if skip is None else skip.expand_as(output).contiguous()
    convolve(maps, points, bias, rectified, skip, _NO_MAPS, _work_space(points), output, _NO_MAPS[None], _NO_BIAS[None])
    return output


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(maps, weight)
        return _convolved(maps, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), d_output, parts = context.saved_tensors, d_output.contiguous(), torch.get_num_threads()
        (outputs, inputs, _, _), points = weight.shape, transformed(weight.transpose(0, 1).flip(2, 3))
        d_points, d_bias = points.new_zeros(parts, *points.shape), points.new_zeros(parts, points.shape[2])
        d_maps = torch.empty_like(maps)
        convolve(d_output, points, _NO_BIAS, False, _NO_MAPS, maps, _work_space(points), d_maps, d_points, d_bias)
        d_taps = (_TRANSFORM.T @ sum_parts(d_points).flatten(1)).view(3, 3, *points.shape[1:])
        d_weight = d_taps.permute(3, 2, 4, 0, 1).flatten(1, 2)[:outputs, :inputs].flip(2, 3)
        return d_maps, d_weight, sum_parts(d_bias)[:outputs] if context.needs_input_grad[2] else None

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
NO_MAPS, _NO_BIAS = torch.empty(0, 0, 0, 0), torch.empty(0)
_NO_GRADIENTS = NO_MAPS[None], _NO_BIAS[None]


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


def in_whole_panels(weight: Tensor) -> Tensor:
    """With zeros for further inputs and outputs."""
    outputs, inputs = -weight.shape[0] % PANEL, -weight.shape[1] % PANEL
    return functional.pad(weight, (0, 0, 0, 0, 0, inputs, 0, outputs)) if outputs or inputs else weight


def transformed(weight: Tensor) -> Tensor:
    """As the kernels take it."""
    taps = in_whole_panels(weight).flatten(2).unflatten(0, (-1, PANEL)).permute(3, 0, 2, 1)
    return (_TRANSFORM @ taps.flatten(1)).view(POINTS, *taps.shape[1:])


def transformed_layers(weights: Tensor) -> Tensor:
    """Of many weights at once, each PANEL x PANEL x 3 x 3."""
    return transformed(weights.flatten(0, 1)).transpose(0, 1).contiguous().unsqueeze(2)


def turned(weight: Tensor) -> Tensor:
    """The weight that carries a gradient backwards. The last four axes are the weight's."""
    return weight.transpose(-4, -3).flip(-2, -1)


def weight_gradient(d_points: Tensor) -> Tensor:
    """From that of the `turned` weight's points, to (..., outputs, inputs, 3, 3) in whole panels."""
    d_taps = (_TRANSFORM.T @ d_points.flatten(-3)).unflatten(-1, d_points.shape[-3:]).movedim(-4, -1)
    return turned(d_taps.transpose(-3, -2).flatten(-4, -3).unflatten(-1, (3, 3)))


def work_space(points: Tensor) -> Tensor:
    # Zeroed because a last, short group of tiles is multiplied whole, and stray denormals are slow.
    return points.new_zeros(torch.get_num_threads(), points.shape[-2] // PANEL + 1, TILES, POINTS, PANEL)


def convolve_forward(
    maps: Tensor, points: Tensor, bias: Tensor, work: Tensor, rectified: bool = False, skip: Tensor = NO_MAPS
) -> Tensor:
    output = maps.new_empty(*maps.shape[:3], bias.shape[0])
    convolve(maps, points, bias, rectified, skip, NO_MAPS, work, output, *_NO_GRADIENTS)
    return output


def convolve_backward(
    maps: Tensor,
    points: Tensor,
    d_output: Tensor,
    work: Tensor,
    d_points: Tensor,
    d_bias: Tensor,
    skip: Tensor = NO_MAPS,
) -> Tensor:
    """The gradient of the maps, plus `skip`. Each thread adds to its slab of `d_points` and `d_bias`."""
    convolve(d_output, points, _NO_BIAS, False, skip, maps, work, d_maps := torch.empty_like(maps), d_points, d_bias)
    return d_maps


def _convolved(
    maps: Tensor, weight: Tensor, bias: Tensor | None, rectified: bool = False, skip: Tensor | None = None
) -> Tensor:
    points, bias = transformed(weight), weight.new_zeros(len(weight)) if bias is None else bias.contiguous()
    skip = NO_MAPS if skip is None else skip.expand(*maps.shape[:3], len(weight)).contiguous()
    return convolve_forward(maps, points, bias, work_space(points), rectified, skip)


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(maps, weight)
        return _convolved(maps, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), parts = context.saved_tensors, torch.get_num_threads()
        (outputs, inputs, _, _), points = weight.shape, transformed(turned(weight))
        d_points, d_bias = points.new_zeros(parts, *points.shape), points.new_zeros(parts, points.shape[2])
        d_maps = convolve_backward(maps, points, d_output.contiguous(), work_space(points), d_points, d_bias)
        d_weight = weight_gradient(sum_parts(d_points))[:outputs, :inputs]
        return d_maps, d_weight, sum_parts(d_bias)[:outputs] if context.needs_input_grad[2] else None

"""A 3 x 3 convolution, on the Winograd kernels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from derainbench.ops.layers.winograd import POINTS, TILES, WEIGHT_TRANSFORM, convolve, correlate
from derainbench.ops.simd.products import PANEL
from derainbench.ops.simd.threads import runs_fused

# With more weights than this, the transformed ones leave the second-level cache, and oneDNN is faster.
_MOST_CHANNEL_PAIRS = 96 * 96
_TRANSFORM = torch.from_numpy(WEIGHT_TRANSFORM)
_NO_SKIP = torch.empty(0, 0, 0, 0)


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


def _blocks(channels: int) -> int:
    return -(-channels // PANEL)


def _work_space(weight: Tensor) -> Tensor:
    # Zeroed because a last, short group of tiles is multiplied whole, and stray denormals are slow.
    return weight.new_zeros(torch.get_num_threads(), sum(map(_blocks, weight.shape[:2])), TILES, POINTS, PANEL)


def _convolved(
    maps: Tensor, weight: Tensor, bias: Tensor | None, rectified: bool = False, skip: Tensor | None = None
) -> Tensor:
    outputs, inputs, _, _ = weight.shape
    taps = functional.pad(weight.flatten(2), (0, 0, 0, -inputs % PANEL, 0, -outputs % PANEL))
    taps = taps.unflatten(0, (-1, PANEL)).permute(3, 0, 2, 1)
    transformed = (_TRANSFORM @ taps.flatten(1)).view(POINTS, *taps.shape[1:])
    output = maps.new_empty(*maps.shape[:3], outputs)
    bias = weight.new_zeros(outputs) if bias is None else bias.contiguous()
    skip = _NO_SKIP if skip is None else skip.expand_as(output).contiguous()
    convolve(maps, transformed, bias, rectified, skip, _work_space(weight), output)
    return output


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(maps, weight)
        return _convolved(maps, weight, bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), d_output = context.saved_tensors, d_output.contiguous()
        (outputs, inputs, _, _), parts = weight.shape, torch.get_num_threads()
        needs_maps, _, needs_bias = context.needs_input_grad
        d_points = weight.new_zeros(parts, POINTS, _blocks(outputs), _blocks(inputs) * PANEL, PANEL)
        d_bias = weight.new_zeros(parts, _blocks(outputs) * PANEL)
        correlate(maps, d_output, _work_space(weight), d_points, d_bias)
        d_taps = (_TRANSFORM.T @ d_points.sum(0).flatten(1)).view(3, 3, *d_points.shape[2:])
        d_weight = d_taps.permute(2, 4, 3, 0, 1).flatten(0, 1)[:outputs, :inputs]
        d_maps = _convolved(d_output, weight.transpose(0, 1).flip(2, 3), None) if needs_maps else None
        return d_maps, d_weight, d_bias.sum(0)[:outputs] if needs_bias else None

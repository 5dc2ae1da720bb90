"""DerainNet's three convolutions. With three channels at either end, they are twice as fast as matrix products."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.ops.layers.pointwise import pointwise
from derainbench.ops.simd.threads import runs_fused

_STRIP_ROWS = 24


def wide_convolutions(images: Tensor, layers: nn.Sequential) -> Tensor:
    """`layers` are a convolution, ReLU, a 1 x 1 convolution, ReLU and a transposed convolution, none padded."""
    if not runs_fused(images):
        return layers(images)
    first, first_bias, second, second_bias, last, last_bias = list[Tensor](layers.parameters())
    side, last_side = first.shape[2], last.shape[2]
    patches = images.permute(0, 2, 3, 1).contiguous().unfold(1, side, 1).unfold(2, side, 1).permute(0, 1, 2, 4, 5, 3)
    first, last, strips = first.permute(0, 2, 3, 1).flatten(1), last.permute(3, 2, 1, 0).flatten(0, 2), []
    for strip in patches.split(_STRIP_ROWS, dim=1):
        hidden = pointwise(strip.flatten(3), first, first_bias).relu_()
        hidden = pointwise(hidden, second.flatten(1), second_bias).relu_()
        strips.append(_overlapped(pointwise(hidden, last, None), 2, last_side))
    return (_overlapped(torch.cat(strips, dim=1), 1, last_side) + last_bias).permute(0, 3, 1, 2)


def _overlapped(taps: Tensor, axis: int, count: int) -> Tensor:
    """`count` groups of channels, each moved one step further along the axis, and summed."""
    padding, groups = (0, 0) * (3 - axis), taps.chunk(count, dim=3)
    first, *others = (functional.pad(group, (*padding, i, count - 1 - i)) for i, group in enumerate(groups))
    return sum(others, first)

"""DerainNet (Fu et al., TIP 2017), in its first author's later TensorFlow form."""

import torch
from torch import Tensor, nn

from derainbench.ops.filters import GuidedFilter
from derainbench.ops.layers.pointwise import pointwise
from derainbench.ops.padding import reflect
from derainbench.ops.simd.threads import runs_fused

_BORDER = 10
_STRIP_ROWS = 24


class DerainNet(nn.Module):
    def __init__(self, width: int = 512) -> None:
        super().__init__()
        self.guided = GuidedFilter()
        self.body = nn.Sequential(
            nn.Conv2d(3, width, 16),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(width, 3, 8),
        )

    def _split(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The base layer, and the detail layer with its border."""
        padded = reflect(images, _BORDER, _BORDER, _BORDER, _BORDER, repeat_edge=True)
        base = self.guided(padded)
        return _trimmed(base, _BORDER), padded - base

    def _derained(self, detail: Tensor) -> Tensor:
        """`body`. With three channels at either end, it is twice as fast on a CPU as matrix products."""
        if not runs_fused(detail):
            return self.body(detail)
        first, first_bias, second, second_bias, last, last_bias = list[Tensor](self.body.parameters())
        patches = detail.permute(0, 2, 3, 1).contiguous().unfold(1, 16, 1).unfold(2, 16, 1).permute(0, 1, 2, 4, 5, 3)
        first, last, strips = first.permute(0, 2, 3, 1).flatten(1), last.permute(3, 2, 1, 0).flatten(0, 2), []
        for strip in patches.split(_STRIP_ROWS, dim=1):
            hidden = pointwise(strip.flatten(3), first, first_bias).relu_()
            hidden = pointwise(hidden, second.flatten(1), second_bias).relu_()
            strips.append(_overlapped(pointwise(hidden, last, None), 2))
        return (_overlapped(torch.cat(strips, dim=1), 1) + last_bias).permute(0, 3, 1, 2)

    def forward(self, images: Tensor) -> Tensor:
        base, detail = self._split(images)
        return base + _trimmed(self._derained(detail), 6)

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        detail = _trimmed(self._derained(self._split(images)[1]), 6)
        return nn.functional.mse_loss(detail, _trimmed(self._split(target)[1], _BORDER))


def _trimmed(images: Tensor, border: int) -> Tensor:
    return images[..., border:-border, border:-border]


def _overlapped(taps: Tensor, axis: int) -> Tensor:
    """Eight groups of channels, each moved one step further along the axis, and summed."""
    padding = (0, 0) * (3 - axis)
    first, *others = (nn.functional.pad(group, (*padding, i, 7 - i)) for i, group in enumerate(taps.chunk(8, dim=3)))
    return sum(others, first)

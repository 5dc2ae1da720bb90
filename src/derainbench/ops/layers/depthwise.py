"""A depthwise 3 x 3 convolution followed by SiLU."""

from torch import Tensor, nn
from torch.nn import functional


class DepthwiseSilu(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1, groups=width)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.silu(super().forward(maps.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)

"""A convolution that pads by reflection. PyTorch's own refuses a map that is smaller than its padding."""

from torch import Tensor, nn

from derainbench.ops.padding import reflect


class MirroredConv(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__(inputs, outputs, size, stride)

    def forward(self, maps: Tensor) -> Tensor:
        margin = self.kernel_size[0] // 2
        return super().forward(reflect(maps, margin, margin, margin, margin))

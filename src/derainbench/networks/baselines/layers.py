"""Pieces that several baselines share."""

from torch import Tensor, nn

from derainbench.ops.layers.convolution import Conv3x3


class _ChannelsFirstConv3x3(Conv3x3):
    def forward(self, images: Tensor) -> Tensor:
        return super().forward(images.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1, stride: int = 1, bias: bool = True) -> nn.Conv2d:
    """Zero-padded so that only a stride changes the size."""
    if (size, dilation, stride) == (3, 1, 1):
        return _ChannelsFirstConv3x3(inputs, outputs, bias)
    return nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=bias)


def channel_gate(width: int, squeezed: int) -> nn.Sequential:
    """Squeeze and excitation: a gain for each channel, from the means of all."""
    return nn.Sequential(
        nn.AdaptiveAvgPool2d(1), conv(width, squeezed, 1), nn.ReLU(), conv(squeezed, width, 1), nn.Sigmoid()
    )

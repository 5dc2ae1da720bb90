"""The network for photos: a plain U-Net that starts at half size, where a wide layer costs what a narrow one would."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from derainbench.networks.unet import pixel_shuffle, pixel_unshuffle
from derainbench.ops.layers.convolution import Conv3x3, conv3x3
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.padding import reflect_to_multiple


class PhotoUNet(nn.Module):
    """`blocks` runs down the encoder, through the bottom and up the decoder. Features are (batch, H, W, channels)."""

    def __init__(self, widths: Sequence[int] = (32, 64, 96), blocks: Sequence[int] = (2, 2, 2, 2, 2)) -> None:
        super().__init__()
        if len(blocks) != 2 * len(widths) - 1:
            raise ValueError("blocks needs a value for each width on the way down, and for all but the last going up")
        self.stem, self.head = Conv3x3(12, widths[0]), Conv3x3(widths[0], 12, bias=False)
        self.stages = nn.ModuleList(
            nn.Sequential(*(ResidualBlock(width) for _ in range(count)))
            for width, count in zip([*widths, *widths[-2::-1]], blocks, strict=True)
        )
        self.down = nn.ModuleList(Pointwise(4 * upper, lower) for upper, lower in pairwise(widths))
        self.up = nn.ModuleList(Pointwise(lower, 4 * upper) for lower, upper in pairwise(widths[::-1]))
        self.head.weight.data *= 0.03  # A new network is near the identity.

    def forward(self, images: Tensor) -> Tensor:
        padded = reflect_to_multiple(images, 2 ** (len(self.down) + 1)).permute(0, 2, 3, 1)
        stages, skips = iter(self.stages), []
        features = next(stages)(self.stem(pixel_unshuffle(torch.add(-2, padded, alpha=4))))
        for down in self.down:
            skips.append(features)
            features = next(stages)(down(pixel_unshuffle(features)))
        for up in self.up:
            features = next(stages)(skips.pop() + pixel_shuffle(up(features)))
        change = pixel_shuffle(self.head(features)).permute(0, 3, 1, 2)
        return images + change[..., : images.shape[2], : images.shape[3]]


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = Conv3x3(width, width), Conv3x3(width, width)
        nn.init.kaiming_normal_(self.first.weight)

    def forward(self, features: Tensor) -> Tensor:
        hidden = conv3x3(features, self.first.weight, self.first.bias, rectified=True)
        return conv3x3(hidden, self.second.weight, self.second.bias, skip=features)

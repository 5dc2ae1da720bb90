"""Restormer's four-level U-Net, which FreqMamba and MambaIR fill with their own blocks."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from derainbench.ops.layers.convolution import Conv3x3
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.padding import reflect_to_multiple


class UNet(nn.Module):
    """`blocks` and `states` run down the encoder, through the bottom and up the decoder.

    `make_block` takes a width and a state size. Features are (batch, H, W, channels) throughout.
    """

    def __init__(
        self,
        make_block: Callable[[int, int], nn.Module],
        width: int,
        blocks: Sequence[int],
        states: Sequence[int],
        multiple: int,
    ) -> None:
        super().__init__()
        if width < 2 or width % 2 or len(blocks) != 7 or len(states) != 7:
            raise ValueError("width must be even, and blocks and states need seven values each")
        widths = [width * factor for factor in (1, 2, 4, 8, 4, 2, 2)]
        self.multiple = multiple
        self.stem = Conv3x3(3, width, bias=False)
        self.stages = nn.ModuleList(
            nn.Sequential(*(make_block(w, n) for _ in range(count)))
            for w, n, count in zip(widths, states, blocks, strict=True)
        )
        self.down = nn.ModuleList(Conv3x3(w, w // 2, bias=False) for w in widths[:3])
        self.up = nn.ModuleList(Conv3x3(w, 2 * w, bias=False) for w in widths[3:6])
        self.merge = nn.ModuleList([*(Pointwise(2 * w, w, bias=False) for w in widths[4:6]), nn.Identity()])
        self.head = Conv3x3(widths[6], 3, bias=False)

    def after_downsampling(self, features: Tensor, images: Tensor, level: int) -> Tensor:
        return features

    def forward(self, images: Tensor) -> Tensor:
        padded = reflect_to_multiple(images, self.multiple)
        features = self.stages[0](self.stem(padded.permute(0, 2, 3, 1).contiguous()))
        skips = []
        for level in range(3):
            skips.append(features)
            features = self.after_downsampling(pixel_unshuffle(self.down[level](features)), padded, level)
            features = self.stages[level + 1](features)
        for level in range(3):
            features = torch.cat([pixel_shuffle(self.up[level](features)), skips.pop()], dim=3)
            features = self.stages[level + 4](self.merge[level](features))
        return images + self.head(features).permute(0, 3, 1, 2)[..., : images.shape[2], : images.shape[3]]


def pixel_unshuffle(maps: Tensor) -> Tensor:
    return maps.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)


def pixel_shuffle(maps: Tensor) -> Tensor:
    return maps.unflatten(3, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)

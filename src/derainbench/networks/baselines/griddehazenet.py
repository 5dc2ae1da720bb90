"""GridDehazeNet (Liu et al., ICCV 2019): three scales by six columns of residual dense blocks."""

import torch
from torch import Tensor, nn

from derainbench.networks.baselines.layers import conv

_ROWS, _COLUMNS = 3, 6


class GridDehazeNet(nn.Module):
    """The first three columns pass features down to coarser rows, and the last three back up.

    The authors feed it 2 x image - 1. `signed_input=False` serves weights that version 0.1.0 trained on the image.
    """

    def __init__(self, width: int = 16, signed_input: bool = True) -> None:
        super().__init__()
        self.signed_input = signed_input
        widths, half = [width * 2**row for row in range(_ROWS)], _COLUMNS // 2
        self.entry = nn.Sequential(conv(3, width), _DenseBlock(width, width))
        self.along = nn.ModuleList(_DenseBlock(w, width) for w in widths for _ in range(_COLUMNS - 1))
        self.down = nn.ModuleList(
            nn.Sequential(conv(w, w, stride=2), nn.ReLU(), conv(w, 2 * w), nn.ReLU())
            for w in widths[:-1]
            for _ in range(half)
        )
        self.up = nn.ModuleList(_Upsample(w) for w in widths[1:] for _ in range(half))
        # The weights of the two inputs at each junction. As released, every junction has the widest row's.
        self.attention = nn.Parameter(torch.ones(_ROWS, _COLUMNS, 2, widths[-1], 1, 1))
        self.exit = nn.Sequential(_DenseBlock(width, width), last := conv(width, 3), nn.ReLU())
        # A colour that starts below zero everywhere would never get a gradient through the last ReLU.
        nn.init.constant_(last.get_parameter("bias"), 0.5)

    def forward(self, images: Tensor) -> Tensor:
        half, rows = _COLUMNS // 2, [self.entry(2 * images - 1 if self.signed_input else images)]
        for row in range(_ROWS - 1):
            rows.append(self.down[row * half](rows[row]))
        for column in range(1, _COLUMNS):
            rows = [self.along[row * (_COLUMNS - 1) + column - 1](features) for row, features in enumerate(rows)]
            for row in range(1, _ROWS) if column < half else range(_ROWS - 2, -1, -1):
                if column < half:
                    crossing = self.down[(row - 1) * half + column](rows[row - 1])
                else:
                    crossing = self.up[row * half + column - half](rows[row + 1], rows[row].shape[2:])
                own_weight, crossing_weight = self.attention[row, column, :, : crossing.shape[1]]
                rows[row] = own_weight * rows[row] + crossing_weight * crossing
        return self.exit(rows[0])


class _DenseBlock(nn.Module):
    def __init__(self, width: int, growth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(conv(width + i * growth, growth) for i in range(4))
        self.fuse = conv(width + 4 * growth, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        grown = features
        for layer in self.layers:
            grown = torch.cat([grown, layer(grown).relu_()], dim=1)
        return features + self.fuse(grown)


class _Upsample(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.enlarge, self.narrow = nn.ConvTranspose2d(width, width, 3, 2, 1), conv(width, width // 2)

    def forward(self, features: Tensor, size: torch.Size) -> Tensor:
        return self.narrow(self.enlarge(features, [int(side) for side in size]).relu_()).relu_()

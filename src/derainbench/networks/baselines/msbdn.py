"""MSBDN (Dong et al., CVPR 2020): a boosted U-Net whose levels correct each other by back-projection."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.mirrored import MirroredConv

_LEVELS = 4


class MSBDN(nn.Module):
    """Sides must be multiples of 16."""

    def __init__(self, width: int = 16, blocks: int = 18) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(_LEVELS + 1)]
        self.stem, self.head = MirroredConv(3, width, 11), MirroredConv(width, 3)
        self.encoder = nn.ModuleList(_blocks(w, 3) for w in widths[:-1])
        self.down = nn.ModuleList(MirroredConv(w, 2 * w, stride=2) for w in widths[:-1])
        self.down_fusions = nn.ModuleList(_Fusion(widths[level::-1]) for level in range(1, _LEVELS + 1))
        self.bottom = _blocks(widths[-1], blocks)
        self.up = nn.ModuleList(nn.ConvTranspose2d(w, w // 2, 3, 2) for w in widths[:0:-1])
        self.decoder = nn.ModuleList(_blocks(w, 3) for w in widths[-2::-1])
        self.up_fusions = nn.ModuleList(_Fusion(widths[level:]) for level in reversed(range(_LEVELS)))

    def forward(self, images: Tensor) -> Tensor:
        features, finer, skips = self.stem(images), [], []
        for blocks, down, fusion in zip(self.encoder, self.down, self.down_fusions, strict=True):
            finer.append(features)
            skips.append(features + blocks(features))
            features = fusion(down(skips[-1]), finer)
        features, coarser = features + self.bottom(2 * features), []
        for up, blocks, fusion, skip in zip(self.up, self.decoder, self.up_fusions, reversed(skips), strict=True):
            coarser.append(features)
            enlarged = functional.interpolate(up(features), skip.shape[2:], mode="bilinear")
            features = fusion(blocks(enlarged + skip) + skip, coarser)
        return self.head(features)


def _blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(_Residual(width) for _ in range(count)))


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(MirroredConv(width, width), nn.PReLU(), MirroredConv(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return features + 0.1 * super().forward(features)


class _Fusion(nn.Module):
    """`widths` runs from its own level to the farthest."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.away = nn.ModuleList(map(_change_of_level, widths[:-1], widths[1:], strict=True))
        self.back = nn.ModuleList(map(_change_of_level, widths[1:], widths[:-1], strict=True))

    def forward(self, features: Tensor, others: Sequence[Tensor]) -> Tensor:
        """`others` holds the features of the other levels, the farthest first."""
        for distance, other in zip(range(len(others), 0, -1), others, strict=True):
            error = features
            for level in range(distance):
                error = self.away[level](error)
            error = error - other
            for level in reversed(range(distance)):
                error = self.back[level](error)
            features = features + error
        return features


def _change_of_level(inputs: int, outputs: int) -> nn.Sequential:
    kind = nn.Conv2d if outputs > inputs else nn.ConvTranspose2d
    return nn.Sequential(kind(inputs, outputs, 4, 2, 1), nn.PReLU())

"""MSPFN (Jiang et al., CVPR 2020): rain is estimated at three scales, each informed by the coarser ones."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv


class MSPFN(nn.Module):
    """Sides must be multiples of 8. Lists, `blocks` among them, run from the quarter scale to the full one."""

    def __init__(self, width: int = 64, fusions: int = 17, blocks: tuple[int, int, int] = (1, 1, 1)) -> None:
        super().__init__()
        self.stems = nn.ModuleList(_layer(3, width) for _ in range(3))
        self.coarse = _Fusion([_Recurrent(width, hidden * width) for hidden in (1, 2, 4)], width)
        self.fine = nn.ModuleList(_Fusion([_UUnit(width, n) for n in blocks], width) for _ in range(fusions))
        self.merges = nn.ModuleList(_layer(2 * width, width) for _ in range(3))
        self.up = nn.ModuleList([_up(width, width), _up(2 * width, width)])
        self.head = nn.Sequential(_layer(2 * width, width // 2), conv(width // 2, 3, bias=False))

    def forward(self, images: Tensor) -> Tensor:
        signed = 2 * images - 1
        pyramid = [functional.avg_pool2d(signed, factor) for factor in (4, 2, 1)]
        coarse = fine = self.coarse([stem(image) for stem, image in zip(self.stems, pyramid, strict=True)])
        for fusion in self.fine:
            fine = fusion(fine)
        quarter, half, full = (
            merge(torch.cat(pair, 1)) for merge, *pair in zip(self.merges, fine, coarse, strict=True)
        )
        enlarged = self.up[1](torch.cat([self.up[0](quarter), half], dim=1))
        return images - self.head(torch.cat([full, enlarged], dim=1)) / 2


class _Fusion(nn.Module):
    """Each scale adds what its unit makes of it and of the coarser scales' results."""

    def __init__(self, units: Sequence[nn.Module], width: int) -> None:
        super().__init__()
        self.units, self.up = nn.ModuleList(units), nn.ModuleList(_up(width, width) for _ in range(3))

    def forward(self, scales: Sequence[Tensor]) -> list[Tensor]:
        quarter, half, full = scales
        quarter = quarter + self.units[0](quarter)
        enlarged = self.up[0](quarter)
        half = half + self.units[1](half + enlarged)
        return [quarter, half, full + self.units[2](full + self.up[1](enlarged) + self.up[2](half))]


class _Recurrent(nn.Module):
    """One step of a convolutional LSTM. As released, its state is zero and is still convolved."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.narrow, self.widen = _layer(width, width // 2), _layer(hidden, width)
        self.hidden, self.gates = hidden, conv(width // 2 + hidden, 4 * hidden)

    def forward(self, features: Tensor) -> Tensor:
        with_state = functional.pad(self.narrow(features), (0, 0, 0, 0, 0, self.hidden))
        admit, candidate, _, emit = self.gates(with_state).chunk(4, dim=1)
        return self.widen(emit.sigmoid() * torch.tanh(admit.sigmoid() * candidate.tanh()))


class _UUnit(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        # TensorFlow pads only the far sides at stride 2.
        self.down = nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(width, width, 3, 2, bias=False), _prelu(width))
        self.blocks, self.up = nn.Sequential(*(_AttentionBlock(width) for _ in range(blocks))), _up(2 * width, width)

    def forward(self, features: Tensor) -> Tensor:
        small = self.down(features)
        return self.up(torch.cat([small, self.blocks(small)], dim=1))


class _AttentionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        squeezed = max(1, width // 4)
        self.body = nn.Sequential(conv(width, width), _prelu(width), conv(width, width))
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), conv(width, squeezed, 1), _prelu(squeezed), conv(squeezed, width, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        change = self.body(features)
        return features + change * self.gate(change)


def _prelu(width: int) -> nn.PReLU:
    return nn.PReLU(width, init=0.0)


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, bias=False), _prelu(outputs))


def _up(inputs: int, outputs: int) -> nn.Sequential:
    crop = nn.ZeroPad2d((0, -1, 0, -1))
    return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 3, 2, bias=False), crop, _prelu(outputs))

"""FreqMamba as its authors' code has it; docs/papers.md lists how that differs from their paper.

Features are (batch, H, W, channels) throughout.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import channel_gate, conv
from derainbench.networks.mamba import Mamba2d
from derainbench.networks.unet import UNet
from derainbench.ops.constants import kept
from derainbench.ops.layers.layer_norm import LayerNorm
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.layers.spectrum import amplitude_and_phase, from_amplitude_and_phase
from derainbench.ops.precision import at_least_float32, without_autocast
from derainbench.scan import ScanProblem, selective_scan


class ReleasedFreqMamba(UNet):
    """The last entry of `blocks` includes the four refinement blocks."""

    def __init__(
        self,
        width: int = 24,
        blocks: Sequence[int] = (2, 3, 3, 4, 3, 3, 6),
        states: Sequence[int] = (4, 8, 16, 32, 16, 8, 8),
    ) -> None:
        super().__init__(_Block, width, blocks, states, multiple=32)
        self.priors = nn.ModuleList(_prior(width * 2**level, states[level]) for level in range(3))

    def after_downsampling(self, features: Tensor, images: Tensor, level: int) -> Tensor:
        stride = 2 ** (level + 1)
        return features + self.priors[level](images[..., ::stride, ::stride].permute(0, 2, 3, 1))


def _wide_scan(kind: type[Mamba2d], width: int, states: int) -> Mamba2d:
    return kind(2 * width, states, rank=math.ceil(width / 16))


def _prior(width: int, states: int) -> nn.Sequential:
    return nn.Sequential(
        Pointwise(3, 2 * width),
        _wide_scan(Mamba2d, width, states),
        Pointwise(2 * width, width, bias=False),
        Pointwise(width, 2 * width),
    )


class _Block(nn.Module):
    def __init__(self, width: int, states: int) -> None:
        super().__init__()
        self.spatial, self.band = _GatedScan(Mamba2d, width, states), _GatedScan(WindowScan, width, states)
        self.amplitude = nn.Sequential(
            Pointwise(width, width), nn.LeakyReLU(0.1), Pointwise(width, width), nn.LeakyReLU(0.1)
        )
        self.fuse = Pointwise(3 * width, width)
        # The authors' block holds these and never calls them. They are here so that the size is theirs.
        narrow = max(1, width // 3)
        unused = conv(width, narrow), conv(narrow, width), channel_gate(width, max(1, width // 12)), LayerNorm(width)
        self.unused = nn.ParameterList([*nn.ModuleList(unused).parameters(), torch.ones(width)]).requires_grad_(False)

    def forward(self, features: Tensor) -> Tensor:
        amplitude, phase = amplitude_and_phase(features)
        with without_autocast(features.device):
            fourier = from_amplitude_and_phase(self.amplitude(amplitude), phase, features.shape[2]).abs()
        band = inverse_haar(self.band(haar(features, levels=2)), levels=2)
        return self.fuse(torch.cat([self.spatial(features), fourier.to(features.dtype), band], dim=3))


class _GatedScan(nn.Module):
    def __init__(self, kind: type[Mamba2d], width: int, states: int) -> None:
        super().__init__()
        self.norm, self.skip_gain = LayerNorm(width), nn.Parameter(torch.ones(width))
        self.widen, self.narrow = Pointwise(width, 4 * width, bias=False), Pointwise(2 * width, width, bias=False)
        self.scan = _wide_scan(kind, width, states)

    def forward(self, features: Tensor) -> Tensor:
        signal, gate = self.widen(self.norm(features)).chunk(2, dim=3)
        return features * self.skip_gain + self.narrow(self.scan(signal.contiguous()) * functional.silu(gate))


class WindowScan(Mamba2d):
    """Reads window by window, but writes its results along whole rows and columns, so they land on other pixels.

    The reading by rows and the one by columns are two sequences, each scanned both ways.
    """

    def forward(self, maps: Tensor) -> Tensor:
        height, width = map(int, maps.shape[1:3])
        signal = self.conv(maps).flatten(1, 2)
        sequences = signal.index_select(1, _window_orders(height, width, maps.device)).unflatten(1, (2, -1))
        forwards = torch.arange(height * width, device=maps.device)

        def by_sequence(by_direction: Tensor) -> Tensor:
            return by_direction.unflatten(0, (2, 2)).transpose(0, 1)

        projections = by_sequence(self.coefficients.weight.unflatten(0, (4, -1))).flatten(1, 2)
        output, _ = selective_scan(
            ScanProblem(
                signal=sequences.flatten(0, 1),
                coefficients=(sequences @ projections.mT).flatten(0, 1).unflatten(2, (2, -1)),
                A=-by_sequence(at_least_float32(self.A_log)).exp(),
                step_weight=by_sequence(self.step_weight),
                step_bias=by_sequence(self.step_bias),
                D=by_sequence(self.D),
                orders=torch.stack([forwards, forwards.flip(0)]),
            )
        )
        rows, columns = output[0::2].unflatten(1, (height, width)), output[1::2].unflatten(1, (width, height))
        return self.norm((rows + columns.transpose(1, 2)).to(maps.dtype))


@kept
def _window_orders(height: int, width: int, device: torch.device) -> Tensor:
    """By rows, and then by columns. Windows are squares of a quarter of the height; the last ones may be narrower."""
    grid, side = torch.arange(height * width, device=device).view(height, width), height // 4
    strips = [*grid.split(side), *grid.T.split(side)]
    return torch.cat([window.flatten() for strip in strips for window in strip.split(side, dim=1)])


def haar(maps: Tensor, levels: int) -> Tensor:
    """The bands as a mosaic of the same size. The top left quarter holds the next level."""
    if not levels:
        return maps
    (top_left, top_right), (bottom_left, bottom_right) = (
        (maps[:, row::2, 0::2], maps[:, row::2, 1::2]) for row in (0, 1)
    )
    low, across, down, diagonal = _butterfly(top_left, top_right, bottom_left, bottom_right)
    return torch.cat([torch.cat([haar(low, levels - 1), down], dim=2), torch.cat([across, diagonal], dim=2)], dim=1)


def inverse_haar(mosaic: Tensor, levels: int) -> Tensor:
    if not levels:
        return mosaic
    (low, down), (across, diagonal) = (half.chunk(2, dim=2) for half in mosaic.chunk(2, dim=1))
    corners = _butterfly(inverse_haar(low, levels - 1), across, down, diagonal)
    return torch.stack([torch.stack(row, dim=3).flatten(2, 3) for row in (corners[:2], corners[2:])], 2).flatten(1, 2)


def _butterfly(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Haar's transform of a 2 x 2 square, which is its own inverse."""
    first_sum, first_difference, second_sum, second_difference = (a + b) / 2, (a - b) / 2, (c + d) / 2, (c - d) / 2
    return (
        first_sum + second_sum,
        first_difference + second_difference,
        first_sum - second_sum,
        first_difference - second_difference,
    )

"""VmambaIR (Shi et al., 2024), on this project's scan. Features are (batch, H, W, channels) throughout."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.mamba import Mamba2d
from derainbench.networks.unet import UNet
from derainbench.ops.layers.layer_norm import LayerNorm
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.precision import at_least_float32
from derainbench.scan import ScanProblem, selective_scan

_LIFTED, _CHANNEL_RANK = 4, 6


class VmambaIR(UNet):
    """The last entry of `blocks` includes the two refinement blocks."""

    def __init__(self, width: int = 48, blocks: Sequence[int] = (3, 5, 7, 9, 7, 5, 5), states: int = 16) -> None:
        super().__init__(_Block, width, blocks, [states] * 7, multiple=8)


class _Block(nn.Module):
    def __init__(self, width: int, states: int) -> None:
        super().__init__()
        self.scan_norm, self.forward_norm = LayerNorm(width), LayerNorm(width)
        self.widen, self.narrow = Pointwise(width, 2 * width), Pointwise(width, width)
        self.pixel_scan, self.channel_scan = Mamba2d(width, states), ChannelScan(width, states)
        self.feed_forward = _GatedFeedForward(width, int(2.66 * width))

    def forward(self, features: Tensor) -> Tensor:
        signal, gate = self.widen(self.scan_norm(features)).chunk(2, dim=3)
        scanned = self.pixel_scan(signal.contiguous()) * functional.silu(gate)
        features = features + self.narrow(scanned + self.channel_scan(scanned.mean(dim=(1, 2)))[:, None, None])
        return features + self.feed_forward(self.forward_norm(features))


class ChannelScan(nn.Module):
    """Reads the channels' means as a sequence, forwards and backwards."""

    def __init__(self, width: int, states: int) -> None:
        super().__init__()
        self.lift, self.lower = nn.Linear(1, _LIFTED), nn.Linear(_LIFTED, 1)
        self.coefficients = nn.Linear(_LIFTED, 2 * (2 * states + _CHANNEL_RANK), bias=False)
        self.step_weight = nn.Parameter(torch.randn(2, _CHANNEL_RANK, _LIFTED))
        self.step_bias = nn.Parameter(torch.randn(2, _LIFTED))
        self.A_log = nn.Parameter(torch.randn(2, states, _LIFTED))
        self.D = nn.Parameter(torch.ones(2, _LIFTED))
        self.norm = nn.LayerNorm(width)

    def forward(self, means: Tensor) -> Tensor:
        signal, forwards = self.lift(means[..., None]), torch.arange(int(means.shape[1]), device=means.device)
        output, _ = selective_scan(
            ScanProblem(
                signal=signal,
                coefficients=self.coefficients(signal).unflatten(2, (2, -1)),
                A=-at_least_float32(self.A_log).exp()[None],
                step_weight=self.step_weight[None],
                step_bias=self.step_bias[None],
                D=self.D[None],
                orders=torch.stack([forwards, forwards.flip(0)]),
            )
        )
        return self.norm(self.lower(output.to(signal.dtype))[..., 0])


class _GatedFeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.widen, self.narrow = Pointwise(width, 2 * hidden, bias=False), Pointwise(hidden, width, bias=False)
        self.local = nn.Conv2d(2 * hidden, 2 * hidden, 3, padding=1, groups=2 * hidden, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        gate, signal = self.local(self.widen(features).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).chunk(2, dim=3)
        return self.narrow(functional.gelu(gate) * signal)

"""MambaIR (Guo et al., ECCV 2024) in its U-Net form, on this project's scan."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from derainbench.networks.baselines.layers import channel_gate, conv
from derainbench.networks.mamba import Mamba2d
from derainbench.networks.unet import UNet
from derainbench.ops.layers.layer_norm import LayerNorm
from derainbench.ops.layers.pointwise import Pointwise


class MambaIR(UNet):
    """The last entry of `blocks` includes the four refinement blocks."""

    def __init__(
        self,
        width: int = 48,
        blocks: Sequence[int] = (4, 6, 6, 8, 6, 6, 8),
        states: Sequence[int] = (16,) * 7,
        expansion: float = 2.0,
    ) -> None:
        super().__init__(partial(_StateSpaceBlock, expansion=expansion), width, blocks, states, multiple=8)


class _StateSpaceBlock(nn.Module):
    def __init__(self, width: int, states: int, expansion: float) -> None:
        super().__init__()
        inner = int(expansion * width)
        self.scan_norm, self.local_norm = LayerNorm(width), LayerNorm(width)
        self.widen, self.narrow = Pointwise(width, 2 * inner, bias=False), Pointwise(inner, width, bias=False)
        self.mamba = Mamba2d(inner, states, rank=math.ceil(width / 16))
        self.local = nn.Sequential(conv(width, max(1, width // 3)), nn.GELU(), conv(max(1, width // 3), width))
        self.gate = channel_gate(width, max(1, width // 30))
        self.skip_gains = nn.Parameter(torch.ones(2, width))

    def forward(self, features: Tensor) -> Tensor:
        signal, gate = self.widen(self.scan_norm(features)).chunk(2, dim=3)
        scanned = self.mamba(signal.contiguous()) * nn.functional.silu(gate)
        features = features * self.skip_gains[0] + self.narrow(scanned)
        local = self.local(self.local_norm(features).permute(0, 3, 1, 2))
        return features * self.skip_gains[1] + (local * self.gate(local)).permute(0, 2, 3, 1)

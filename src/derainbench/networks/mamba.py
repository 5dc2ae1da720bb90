"""The four-direction vision Mamba layer, on channels-last maps."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from derainbench.ops.layers.depthwise import DepthwiseSilu
from derainbench.ops.layers.layer_norm import LayerNorm
from derainbench.ops.layers.pointwise import Pointwise
from derainbench.ops.precision import at_least_float32
from derainbench.scan import ScanProblem, selective_scan
from derainbench.scan.orders import spatial_orders

DIRECTIONS = 4


class Mamba2d(nn.Module):
    """Depthwise convolution, SiLU, a scan in four directions with their own parameters, layer norm."""

    def __init__(
        self,
        width: int,
        states: int,
        orders: Callable[..., Tensor] = spatial_orders,
        rank: int | None = None,
        gain: float = 1.0,
    ) -> None:
        super().__init__()
        rank = rank or math.ceil(width / 16)
        self.orders = orders
        self.conv = DepthwiseSilu(width)
        self.coefficients = Pointwise(width, DIRECTIONS * (2 * states + rank), bias=False)
        # Mamba's initial values: steps log-uniform in [0.001, 0.1], A = -1, -2, ..., and D = 1.
        self.step_weight = nn.Parameter(torch.empty(DIRECTIONS, rank, width).uniform_(-1, 1) / math.sqrt(rank))
        steps = torch.empty(DIRECTIONS, width).uniform_(math.log(1e-3), math.log(1e-1)).exp()
        self.step_bias = nn.Parameter(steps.expm1().log())
        self.A_log = nn.Parameter(torch.arange(1.0, states + 1).log()[:, None].repeat(DIRECTIONS, 1, width))
        self.D = nn.Parameter(torch.ones(DIRECTIONS, width))
        self.norm = LayerNorm(width)
        nn.init.constant_(self.norm.weight, gain)

    def forward(self, maps: Tensor) -> Tensor:
        signal = self.conv(maps).flatten(1, 2)
        output, _ = selective_scan(
            ScanProblem(
                signal=signal,
                coefficients=self.coefficients(signal).unflatten(2, (DIRECTIONS, -1)),
                A=-at_least_float32(self.A_log).exp()[None],
                step_weight=self.step_weight[None],
                step_bias=self.step_bias[None],
                D=self.D[None],
                orders=self.orders(int(maps.shape[1]), int(maps.shape[2]), maps.device),
            )
        )
        return self.norm(output.to(maps.dtype)).view(maps.shape)

"""The arguments of a selective scan, shared by every back end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor


@dataclass(frozen=True)
class ScanProblem:
    """For each direction, visit the positions in its order and, in each channel, compute

        dt = softplus(steps + low_rank_step @ step_weight + step_bias)
        h  = exp(dt * A) * h + dt * signal * B
        y  = h . C + D * signal

    The directions' results return to their own positions and are summed.
    Sequence i uses the parameters of group i % groups.
    """

    signal: Tensor  # (sequences, length, channels)
    coefficients: Tensor  # (sequences, length, directions, B: states | C: states | low-rank step: rank)
    A: Tensor  # (groups, directions, states, channels)
    step_weight: Tensor  # (groups, directions, rank, channels)
    step_bias: Tensor  # (groups, directions, channels)
    D: Tensor  # (groups, directions, channels)
    orders: Tensor  # (directions, length), each row a permutation
    steps: Tensor | None = None  # like signal
    softplus: bool = True

    def __post_init__(self) -> None:
        # The kernels index raw memory, so a wrong shape must never reach them.
        sequences, length, channels = self.signal.shape
        groups, directions, states, _ = self.A.shape
        expected = {
            "coefficients": (sequences, length, directions, 2 * states + self.rank),
            "A": (groups, directions, states, channels),
            "step_weight": (groups, directions, self.rank, channels),
            "step_bias": (groups, directions, channels),
            "D": (groups, directions, channels),
            "orders": (directions, length),
            "steps": (sequences, length, channels),
        }
        for name, shape in expected.items():
            tensor = getattr(self, name)
            if tensor is not None and tuple(tensor.shape) != shape:
                raise ValueError(f"scan: {name} has shape {tuple(tensor.shape)}, expected {shape}")
        if sequences % groups:
            raise ValueError(f"scan: {sequences} sequences do not divide into {groups} groups")

    @property
    def states(self) -> int:
        return self.A.shape[2]

    @property
    def rank(self) -> int:
        return self.step_weight.shape[2]

    def mapped(self, change: Callable[[Tensor], Tensor]) -> ScanProblem:
        """With the function applied to every tensor but `orders`, which each back end converts for itself."""
        values = self.signal, self.coefficients, self.A, self.step_weight, self.step_bias, self.D
        signal, coefficients, A, step_weight, step_bias, D = map(change, values)
        steps = None if self.steps is None else change(self.steps)
        return ScanProblem(signal, coefficients, A, step_weight, step_bias, D, self.orders, steps, self.softplus)

    def weight_rows(self) -> Tensor:
        """(groups, directions, rows, channels). The rows are A, the step projection, its bias and D."""
        return torch.cat([self.A, self.step_weight, self.step_bias.unsqueeze(2), self.D.unsqueeze(2)], dim=2)

    def split_coefficients(self) -> tuple[Tensor, ...]:
        """B, C and the low-rank step."""
        return self.coefficients.split([self.states, self.states, self.rank], dim=-1)


class KernelInputs(NamedTuple):
    """A problem as the fused operator takes it."""

    signal: Tensor
    steps: Tensor  # (1, 0, 0) if there are none
    coefficients: Tensor
    weights: Tensor  # `ScanProblem.weight_rows`, in float32
    orders: Tensor  # int32
    states: int
    softplus: bool

    @property
    def state_shape(self) -> tuple[int, int, int, int]:
        return self.signal.shape[0], self.orders.shape[0], self.states, self.signal.shape[2]

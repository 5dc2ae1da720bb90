"""The usual way to scan an image: stack a reordered copy for each direction, and call a 1-D scan."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from derainbench.scan.problem import ScanProblem


def stacked_scan(scan_fn: Callable[..., Any], problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """`scan_fn` has the arguments and results of mamba-ssm's `selective_scan_fn`."""
    (sequences, length, channels), (groups, directions, states, _) = problem.signal.shape, problem.A.shape
    orders = problem.orders.to(problem.signal.device, torch.int64)

    def stacked(sources: list[Tensor]) -> Tensor:
        """(batch, groups, directions, values, length)"""
        copies = [source.float().index_select(1, order).mT for source, order in zip(sources, orders, strict=True)]
        return torch.stack(copies, dim=1).unflatten(0, (-1, groups))

    B, C, low_rank = stacked([*problem.coefficients.unbind(2)]).split([states, states, problem.rank], dim=3)
    delta = (problem.step_weight.float().mT @ low_rank).float()
    if problem.steps is not None:
        delta = delta + stacked([problem.steps] * directions)
    output, last_state = scan_fn(
        stacked([problem.signal] * directions).flatten(1, 3),
        delta.flatten(1, 3),
        problem.A.float().mT.flatten(0, 2),
        *(tensor.flatten(1, 2) for tensor in (B, C)),
        problem.D.float().flatten(),
        delta_bias=problem.step_bias.float().flatten(),
        delta_softplus=problem.softplus,
        return_last_state=True,
    )
    outputs = output.reshape(sequences, directions, channels, length).unbind(1)
    first, *others = (y.mT.index_select(1, back) for y, back in zip(outputs, orders.argsort(dim=1), strict=True))
    return sum(others, first), last_state.reshape(sequences, directions, channels, states).mT

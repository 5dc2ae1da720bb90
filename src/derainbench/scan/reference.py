"""The selective scan in plain PyTorch, one step at a time, in float32 or better."""

import torch
from torch import Tensor
from torch.nn import functional

from derainbench.ops.precision import at_least_float32, without_autocast
from derainbench.scan.problem import ScanProblem


def reference_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """The output, shaped like the signal, and the last state (sequences, directions, states, channels)."""
    with without_autocast(problem.signal.device):
        return _scan(problem.mapped(at_least_float32))


def _scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    u = problem.signal.unsqueeze(2)
    group = torch.arange(u.shape[0], device=u.device) % problem.A.shape[0]
    A, D = problem.A[group], problem.D[group]
    B, C, low_rank_step = problem.split_coefficients()

    dt = torch.einsum("slkr,skrd->slkd", low_rank_step, problem.step_weight[group])
    dt = dt + problem.step_bias[group].unsqueeze(1)
    if problem.steps is not None:
        dt = dt + problem.steps.unsqueeze(2)
    if problem.softplus:
        dt = functional.softplus(dt)

    def reordered(values: Tensor, orders: Tensor) -> Tensor:
        return values.take_along_dim(orders.T[None, :, :, None], dim=1)

    orders = problem.orders.to(u.device, torch.int64)
    h = torch.zeros_like(A)
    outputs = []
    in_order = (reordered(values, orders).unbind(1) for values in (dt, dt * u, B, C))
    for step, drive, b, c in zip(*in_order, strict=True):
        h = torch.exp(step.unsqueeze(2) * A) * h + drive.unsqueeze(2) * b.unsqueeze(3)
        outputs.append((h * c.unsqueeze(3)).sum(2))
    y = reordered(torch.stack(outputs, dim=1), orders.argsort(dim=1)) if outputs else dt
    return (y + D.unsqueeze(1) * u).sum(2), h

"""SOAP (Vyas and others, 2024): Adam in the eigenbases of each axis's gradient statistics.

Tensors of one shape are updated as one stack. A loop over a deep network's hundreds of tensors would mostly wait
for Python. `tests/test_soap.py` compares the result with that of pytorch-optimizer.
"""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

_EPSILON = 1e-8
# The bases move ever more slowly, and turning them costs several steps.
_EARLY_STEPS, _EARLY_INTERVAL, _INTERVAL = 500, 10, 50


class Soap(torch.optim.Optimizer):
    """On biases and gains it is AdamW. A stack's state is kept under its first tensor."""

    def __init__(
        self, parameters: list[nn.Parameter], lr: float, betas: tuple[float, float], weight_decay: float = 0.0
    ) -> None:
        super().__init__(parameters, {"lr": lr, "betas": betas, "weight_decay": weight_decay, "step": 0})
        stacks = defaultdict(list)
        for parameter in parameters:
            if parameter.requires_grad:
                stacks[parameter.shape, parameter.dtype].append(parameter)
        self._stacks = list(stacks.values())

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """The first step only finds the bases. A tensor with no gradient counts as having one of zero."""
        [group] = self.param_groups
        step, (first, second) = group["step"], group["betas"]
        group["step"] += 1
        for parameters in self._stacks:
            state = self.state[parameters[0]]
            gradients = torch.stack([torch.zeros_like(p) if p.grad is None else p.grad for p in parameters])
            if not step:
                state.update(_first_state(gradients, second))
                continue
            directions = _adam_directions(state, gradients, first, second)
            length = group["lr"] * math.sqrt(1 - second**step) / (1 - first**step)
            torch._foreach_add_(parameters, directions.unbind(), alpha=-length)  # type: ignore[arg-type]
            if group["weight_decay"]:
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])  # type: ignore[arg-type]
            _add_statistics(state["statistics"], gradients, second)
            if step % (_EARLY_INTERVAL if step < _EARLY_STEPS else _INTERVAL) == 0:
                _turn_bases(state)


def _first_state(gradients: Tensor, decay: float) -> dict[str, Any]:
    sides = gradients.shape[1:] if gradients.dim() > 2 else ()
    statistics = [gradients.new_zeros(len(gradients), side, side) for side in sides]
    # A gradient that is not finite is reported after the step, so it must not raise an error here.
    _add_statistics(statistics, gradients.nan_to_num(0, 0, 0), decay)
    # In float32 the solver may fail to converge, since these matrices are far from full rank.
    bases = [torch.linalg.eigh(matrix.double()).eigenvectors.flip(2).to(matrix.dtype) for matrix in statistics]
    moments = {name: torch.zeros_like(gradients) for name in ("exp_avg", "exp_avg_sq")}
    return {**moments, "statistics": statistics, "bases": bases}


def _adam_directions(state: dict[str, Any], gradients: Tensor, first: float, second: float) -> Tensor:
    """Both moments are kept in the bases' coordinates."""
    rotated = _rotated(gradients, state["bases"])
    mean, square = state["exp_avg"].lerp_(rotated, 1 - first), state["exp_avg_sq"].lerp_(rotated.square(), 1 - second)
    return _rotated(mean / square.sqrt().add_(_EPSILON), [basis.mT for basis in state["bases"]])


def _rotated(stack: Tensor, bases: list[Tensor]) -> Tensor:
    for basis in bases:  # Each product takes the first axis, and puts it last.
        stack = torch.bmm(stack.flatten(2).mT, basis).view(len(stack), *stack.shape[2:], -1)
    return stack


def _add_statistics(statistics: list[Tensor], gradients: Tensor, decay: float) -> None:
    for axis, matrix in enumerate(statistics, 1):
        rows = gradients.movedim(axis, 1).flatten(2)
        matrix.baddbmm_(rows, rows.mT, beta=decay, alpha=1 - decay)


def _turn_bases(state: dict[str, Any]) -> None:
    """One round of power iteration. The second moment follows its directions as they are sorted."""
    mean, square = _rotated(state["exp_avg"], [basis.mT for basis in state["bases"]]), state["exp_avg_sq"]
    for axis, (matrix, basis) in enumerate(zip(state["statistics"], state["bases"], strict=True), 1):
        product = matrix @ basis
        order = (basis * product).sum(1).argsort(dim=1, descending=True, stable=True)
        along = order.view(len(order), *(-1 if other == axis else 1 for other in range(1, square.dim())))
        square.copy_(square.take_along_dim(along, axis))
        basis.copy_(torch.linalg.qr(product.take_along_dim(order[:, None], 2)).Q)
    state["exp_avg"].copy_(_rotated(mean, state["bases"]))

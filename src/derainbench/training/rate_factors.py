"""A recipe's `rate_factors`. Scaling a finished update equals scaling its rate, and serves every optimiser."""

import math
from collections.abc import Mapping
from fnmatch import fnmatchcase

import torch
from torch import nn

from derainbench.support.errors import UserError


def scale_updates(network: nn.Module, optimiser: torch.optim.Optimizer, factors: Mapping[str, float]) -> None:
    """A parameter's rate is multiplied by the factor of every pattern that its name matches."""
    names = [name for name, _ in network.named_parameters()]
    for pattern in factors:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise UserError(f"rate_factors: '{pattern}' matches no parameter. Their names are like '{names[-1]}'")
    scaled, undone = [], []
    for name, parameter in network.named_parameters():
        factor = math.prod(factors[pattern] for pattern in sorted(factors) if fnmatchcase(name, pattern))
        if factor != 1:
            if not (parameter.is_floating_point() or parameter.is_complex()):
                raise UserError(f"rate_factors: '{name}' holds whole numbers, which have no rate. Narrow the pattern")
            scaled.append(parameter.detach())
            undone.append(1.0 - factor)
    if not scaled:
        return
    before = [tensor.clone() for tensor in scaled]

    def remember(*_: object) -> None:
        torch._foreach_copy_(before, scaled)

    def shorten(*_: object) -> None:
        torch._foreach_lerp_(scaled, before, undone)

    optimiser.register_step_pre_hook(remember)
    optimiser.register_step_post_hook(shorten)

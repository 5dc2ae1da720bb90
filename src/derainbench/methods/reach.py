"""Measures how far a network sees, which depends on its arguments."""

import copy
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.ops.filters import LowPass
from derainbench.ops.simd.threads import plain_layers
from derainbench.ops.tensors import base_filter_of

_THICKNESS = 16
_ROOM = 64  # A margin that is a little too small is then measured at the first try.


def measured_reach(network: nn.Module, guess: int, limit: int) -> int | None:
    """How many pixels away, across or down, an input can change the output. None if that exceeds the limit.

    A NaN is followed through thin strips: no weight or ReLU can make it too faint to see. A base filter does not count.
    """
    probe = copy.deepcopy(network).cpu().eval()  # Winograd and FFT convolutions would spread it too far.
    for part in probe.modules():
        if isinstance(part, LowPass):
            part.forward = partial(_spread, part.reach)  # type: ignore[method-assign]
    inputs = 1 if base_filter_of(probe) is None else 2
    for distance in (guess + _ROOM, limit + 1):
        with torch.no_grad(), plain_layers():
            reach = max(_reach_along(axis, distance, lambda strip: probe(*[strip] * inputs)) for axis in (2, 3))
        if reach < distance:
            return reach
    return None


def _spread(reach: int, images: Tensor) -> Tensor:
    """Stands in for a filter, whose running sums or FFTs would carry a NaN everywhere."""
    side = 2 * reach + 1
    down = functional.max_pool2d(images, (side, 1), stride=1, padding=(reach, 0))
    return functional.max_pool2d(down, (1, side), stride=1, padding=(0, reach))


def _reach_along(axis: int, distance: int, run: Callable[[Tensor], Tensor]) -> int:
    shape = [1, 3, _THICKNESS, _THICKNESS]
    shape[axis] = 2 * distance + 1
    strip = torch.zeros(shape)
    strip.select(axis, distance).fill_(torch.nan)
    touched = run(strip).isnan().movedim(axis, 0).flatten(1).any(dim=1).nonzero().flatten().tolist()
    return max((abs(position - distance) for position in touched), default=0)

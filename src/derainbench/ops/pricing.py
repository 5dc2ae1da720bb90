"""Lets an operation state its own multiply-accumulates, which then do not depend on how it is computed."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

import torch

Charge = Callable[[str, float], AbstractContextManager[None]]
counter = ContextVar[Charge | None]("counter", default=None)


def priced(kind: str, macs: Callable[[], float]) -> AbstractContextManager[None]:
    """While a network's cost is counted, the block counts as `macs` of this kind."""
    if torch.compiler.is_compiling() or (charge := counter.get()) is None:
        return nullcontext()
    return charge(kind, macs())


def fft_macs(values: int, points: int) -> int:
    """Of real transforms of `points` values each. One takes about 2.5 N log2 N operations, or half as many MACs."""
    return int(1.25 * values * math.log2(max(points, 2)))

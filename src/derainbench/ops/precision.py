"""For the steps that half precision would spoil."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor


def at_least_float32(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def without_autocast(device: torch.device) -> AbstractContextManager[object]:
    if device.type == "meta":  # It has no autocast to switch off.
        return nullcontext()
    return torch.autocast(device.type, enabled=False)

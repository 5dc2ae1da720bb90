"""Tensors that never change, made once for each device. Copying one to a GPU at every call would stall its queue."""

from collections.abc import Callable
from functools import lru_cache, wraps

import torch
from torch import Tensor


def kept(make: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Remembers the latest results of a function whose arguments include the device."""
    # A tensor made during inference could not be used for training later.
    remembered = lru_cache(maxsize=16)(torch.inference_mode(False)(make))

    @wraps(make)
    def constant(*arguments: object) -> Tensor:
        if torch.compiler.is_compiling():  # What is made there belongs to that graph.
            return make(*arguments)
        return remembered(*arguments)

    return constant

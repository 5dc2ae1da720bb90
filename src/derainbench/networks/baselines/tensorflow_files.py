"""Reads the data file of a TensorFlow checkpoint whose variables are known, without TensorFlow."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from derainbench.support.errors import UserError


def read_tensorflow_data(path: Path, names: Mapping[str, str], like: Mapping[str, Tensor]) -> dict[str, Tensor] | None:
    """`names` maps each variable to its key in the state dict `like`. None for another kind of file."""
    if not path.suffix.startswith(".data-"):
        return None
    # The file is the variables end to end, in the order of their names, with kernels as H x W x in x out.
    keys = [names[name] for name in sorted(names)]
    sizes = [math.prod(like[key].shape) for key in keys]
    if path.stat().st_size != 4 * sum(sizes):
        raise UserError(f"{path} has {path.stat().st_size} bytes; this network's checkpoint has {4 * sum(sizes)}")
    tensors = {}
    for key, values in zip(keys, torch.from_numpy(np.fromfile(path, "<f4")).split(sizes), strict=True):
        if like[key].dim() == 4:
            first, second, height, width = like[key].shape
            values = values.view(height, width, second, first).permute(3, 2, 0, 1)
        tensors[key] = values
    return tensors

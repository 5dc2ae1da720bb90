"""Reads weights that their authors released in a layout of their own. Neither TensorFlow nor MATLAB is needed."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from derainbench.methods.finding import BRIGHT_DECOMPOSITION
from derainbench.methods.pickles import read_pickled
from derainbench.support.errors import UserError

State = Mapping[str, Tensor]
_URETINEX_PARTS = {
    "model_decom": "decompose",
    "model_R": "refine_reflectance",
    "model_L": "refine_light",
    "model_A": "adjust",
}


def read_released(path: Path, architecture: str, like: State) -> dict[str, Tensor] | None:
    """The tensors for the state dict `like`. None unless the file is in the format of that architecture's authors."""
    if path.suffix.startswith(".data-") and architecture in _TENSORFLOW_NAMES:
        return read_tensorflow_data(path, _TENSORFLOW_NAMES[architecture](like), like)
    if path.suffix.lower() == ".mat" and architecture == "DehazeNet":
        return _read_dehazenet(path, like)
    if architecture == "URetinexNet":
        return _read_uretinex(path, like)
    return None


def _ddn_names(like: State) -> dict[str, str]:
    variables = {
        "conv_{n}/kernel": "conv.weight",
        "conv_{n}/bias": "conv.bias",
        "bn_{n}/gamma": "norm.weight",
        "bn_{n}/beta": "norm.bias",
        "bn_{n}/moving_mean": "norm.running_mean",
        "bn_{n}/moving_variance": "norm.running_var",
    }
    depth = sum(key.endswith("conv.weight") for key in like)
    return {
        f"layer_{n}/{variable.format(n=n)}": f"layers.{n - 1}.{key}"
        for n in range(1, depth + 1)
        for variable, key in variables.items()
    }


def _derainnet_names(like: State) -> dict[str, str]:
    layers = {"conv2d": 0, "conv2d_1": 2, "conv2d_transpose": 4}
    parts = {"kernel": "weight", "bias": "bias"}
    return {f"{layer}/{part}": f"body.{i}.{key}" for layer, i in layers.items() for part, key in parts.items()}


# By architecture: each of the checkpoint's variables, with its key in the state dict.
_TENSORFLOW_NAMES: dict[str, Callable[[State], dict[str, str]]] = {"DDN": _ddn_names, "DerainNet": _derainnet_names}


def read_tensorflow_data(path: Path, names: Mapping[str, str], like: State) -> dict[str, Tensor]:
    # The file is the variables end to end, in the order of their names, with kernels as H x W x in x out.
    keys = [names[name] for name in sorted(names)]
    sizes = [like[key].numel() for key in keys]
    if path.stat().st_size != 4 * sum(sizes):
        raise UserError(f"{path} has {path.stat().st_size} bytes; this network's checkpoint has {4 * sum(sizes)}")
    tensors = {}
    for key, values in zip(keys, torch.from_numpy(np.fromfile(path, "<f4")).split(sizes), strict=True):
        if like[key].dim() == 4:
            first, second, height, width = like[key].shape
            values = values.view(height, width, second, first).permute(3, 2, 0, 1)
        tensors[key] = values
    return tensors


def _read_uretinex(path: Path, like: State) -> dict[str, Tensor] | None:
    """Its files hold a state dict for each part, with the layers in the order that they have here."""
    parts = _uretinex_parts(path)
    if not parts.keys() >= _URETINEX_PARTS.keys():
        return None
    ours = {name: parts[theirs] for theirs, name in _URETINEX_PARTS.items()}
    if any(key.startswith("decompose_bright.") for key in like):
        if not (second := path.with_name(BRIGHT_DECOMPOSITION)).is_file():
            raise UserError(f"{second} is missing. It decomposes the truth, and must lie beside {path.name}")
        ours["decompose_bright"] = _uretinex_parts(second).get("model_R", {})
    tensors: dict[str, Tensor] = {}
    for name, state in ours.items():
        keys = [key for key in like if key.startswith(f"{name}.")]
        if len(keys) != len(state):
            raise UserError(f"{path} does not fit URetinex-Net: '{name}' has {len(state)} tensors, not {len(keys)}")
        tensors |= zip(keys, state.values(), strict=True)
    return tensors


def _uretinex_parts(path: Path) -> dict[str, State]:
    content = read_pickled(path)
    parts = content.get("state_dict") if isinstance(content, dict) else None
    return {name: part for name, part in parts.items() if isinstance(part, dict)} if isinstance(parts, dict) else {}


def _read_dehazenet(path: Path, like: State) -> dict[str, Tensor]:
    from scipy.io import loadmat, matlab

    tensors = {}
    try:
        arrays = loadmat(path)
        for layer in {key.partition(".")[0] for key in like}:
            weights = torch.from_numpy(arrays[f"weights_{layer}"])
            side = math.isqrt(weights.shape[1])  # MATLAB unfolds each kernel column by column.
            tensors[f"{layer}.weight"] = weights.reshape(len(weights), side, side, -1).permute(3, 0, 2, 1)
            tensors[f"{layer}.bias"] = torch.from_numpy(arrays[f"biases_{layer}"]).flatten()
    except (KeyError, ValueError, RuntimeError, OSError, matlab.MatReadError) as error:
        raise UserError(f"{path} is not DehazeNet's dehaze.mat: {error}") from error
    return tensors

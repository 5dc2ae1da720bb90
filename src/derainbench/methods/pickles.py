"""Reads a file of `torch.save` without running or importing anything that it names."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals

from derainbench.methods.old_pickles import read_old_format
from derainbench.support.errors import UserError

# These could not run either. But no checkpoint has a use for them, so the file is refused.
_HOSTILE = (
    *("builtins.eval", "builtins.exec", "builtins.__import__"),
    *("os.", "posix.", "nt.", "sys.", "subprocess.", "commands."),
)


class _Opaque:
    """Stands in for NumPy's objects, and keeps nothing of them."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _Mapping:
    """Stands in for any other object. Torch's loader lets an OrderedDict take both items and attributes."""

    def __new__(cls, *arguments: Any) -> Any:
        return OrderedDict()


def read_pickled(path: Path) -> Any:
    """The tensors and plain containers. Settings, NumPy values and other objects come back as inert stand-ins."""
    try:
        if not zipfile.is_zipfile(path):
            return read_old_format(path, _stand_in)
        with safe_globals([(_stand_in(name), name) for name in get_unsafe_globals_in_checkpoint(path)]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(f"{path} holds more than tensors and settings; loading the rest could run code") from error
    except (RuntimeError, EOFError, ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise UserError(f"{path} is damaged, or is not a PyTorch weights file") from error


def _stand_in(name: str) -> type:
    if name.startswith(_HOSTILE):
        raise pickle.UnpicklingError(name)
    return _Opaque if name.startswith("numpy.") else _Mapping

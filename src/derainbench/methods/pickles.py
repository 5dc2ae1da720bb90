"""Reads a file of `torch.save` without running or importing anything that it names."""

import pickle
import pickletools
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals

from derainbench.support.errors import UserError

# These could not run either. But no checkpoint has a use for them, so the file is refused, as torch refuses `os`.
_HOSTILE = ("builtins.eval", "builtins.exec", "builtins.__import__", "subprocess.", "commands.")
_PICKLES_IN_OLD_FORMAT = 4  # a magic number, a version, the machine, and the content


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
        names = [name for name in _named_objects(path) if not name.startswith(_HOSTILE)]
        with safe_globals([(_Opaque if name.startswith("numpy.") else _Mapping, name) for name in names]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(f"{path} holds more than tensors and settings; loading the rest could run code") from error
    except (RuntimeError, EOFError, ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise UserError(f"{path} is damaged, or is not a PyTorch weights file") from error


def _named_objects(path: Path) -> list[str]:
    if zipfile.is_zipfile(path):
        return get_unsafe_globals_in_checkpoint(path)
    # Torch does not list them for files from before its version 1.6.
    with path.open("rb") as file:
        operations = (operation for _ in range(_PICKLES_IN_OLD_FORMAT) for operation in pickletools.genops(file))
        names = [str(argument) for code, argument, _ in operations if code.name == "GLOBAL"]
    return [name.replace("__builtin__", "builtins").replace(" ", ".") for name in names]

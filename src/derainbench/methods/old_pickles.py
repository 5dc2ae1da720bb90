"""Reads what `torch.save` wrote before PyTorch 1.6, as most released weights are. PyTorch loads those only unsafely.

Five pickles come first: a magic number, a version, the machine, the content, and the keys of its storages.
Each storage follows, as its number of values and then the values.
"""

import pickle
import pickletools
from collections import OrderedDict
from collections.abc import Callable
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_STORAGES = {
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


def read_old_format(path: Path, stand_in: Callable[[str], type]) -> Any:
    """`stand_in` gives the class that takes the place of any object but a tensor or an OrderedDict."""
    with path.open("rb") as file:
        storages = _Storages(path.stat().st_size)
        magic, _, _, content, keys = (_Unpickler(_next_pickle(file), stand_in, storages).load() for _ in range(5))
        if magic != torch.serialization.MAGIC_NUMBER:
            raise ValueError("the magic number is wrong")
        storages.fill(keys, file)
    return content


def _next_pickle(file: BufferedReader) -> BytesIO:
    """Walking it first tells a file that is cut short, or is no pickle, from one that is refused."""
    start = file.tell()
    for _ in pickletools.genops(file):
        pass
    length = file.tell() - start
    file.seek(start)
    return BytesIO(file.read(length))


class _Storages:
    """The content names each one before its values come, so its tensors are views that are filled later."""

    def __init__(self, file_size: int) -> None:
        self._spare_bytes, self._by_key = file_size, dict[str, Tensor]()

    def named(self, dtype: torch.dtype, key: str, _device: str, count: int, view: Any = None) -> Tensor:
        if key not in self._by_key:
            self._spare_bytes -= count * dtype.itemsize
            if self._spare_bytes < 0:
                raise EOFError
            self._by_key[key] = torch.empty(count, dtype=dtype, device="cpu")
        return self._by_key[key] if view is None else self._by_key[key].narrow(0, *view[1:])

    def fill(self, keys: list[str], file: BufferedReader) -> None:
        if sorted(keys) != sorted(self._by_key):
            raise ValueError("the storages are not those of the content")
        for values in map(self._by_key.__getitem__, keys):
            count = int.from_bytes(file.read(8), "little")
            if count != len(values) or file.readinto(values.view(torch.uint8).numpy().data) != values.nbytes:
                raise EOFError


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BytesIO, stand_in: Callable[[str], type], storages: _Storages) -> None:
        super().__init__(file, encoding="latin1")  # Python 2 kept NumPy's bytes as text.
        self._stand_in, self._storages = stand_in, storages

    def find_class(self, module: str, name: str) -> Any:
        match module.replace("__builtin__", "builtins"), name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch" | "torch.cuda", _ if name in _STORAGES:
                return _STORAGES[name]
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                # This refuses a view that reaches outside its storage.
                return lambda values, at, shape, steps, *_: values.as_strided(
                    shape, steps, values.storage_offset() + at
                )
            case "torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state":
                return lambda tensor, *_: tensor
            case package, _:
                return self._stand_in(f"{package}.{name}")

    def persistent_load(self, saved: Any) -> Any:
        kind, *facts = saved
        return self._storages.named(*facts) if kind == "storage" else facts[0]  # a module's class, with its source

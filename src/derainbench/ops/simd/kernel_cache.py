"""Keeps compiled kernels on disk.

Numba's own cache will not do. It misses an edit to a helper in another file, fails where neither the package nor the
home is writable, and runs damaged machine code. These entries have the checksum of `support.cache`.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import is_jitted

from derainbench.ops.simd.vectors import LANES
from derainbench.support.cache import recall, remember
from derainbench.support.locations import cache_folder

_HERE = Path(__file__).parent
_SHARED_SOURCE = b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.py")))


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., None]) -> None:
        helpers = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
        files = sorted({Path(inspect.getfile(each)) for each in (function, *helpers)})
        sources = hashlib.sha256(_SHARED_SOURCE + b"".join(path.read_bytes() for path in files))
        self.name = f"{function.__name__}_{LANES}_{sources.hexdigest()[:8]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        for folder in _folders():
            if stored := recall(str(folder / self._file_name(sig, target_context.codegen()))):
                return CompileResult._rebuild(target_context, *pickle.loads(stored))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        assert not cres.library.has_dynamic_globals, "the code holds an address in this process"
        folder = next(folder for folder in _folders() if _can_write(folder))
        remember(str(folder / self._file_name(sig, cres.codegen)), serialize.dumps(cres._reduce()))

    def _file_name(self, signature: Any, codegen: Any) -> str:
        key = [*map(str, signature)], codegen.magic_tuple(), numba.__version__, sys.implementation.cache_tag
        return f"{self.name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.kernel"


def _folders() -> Iterator[Path]:
    """Where Numba would put them, so that all users of an installation share them; then the user's own cache."""
    yield Path(numba.config.CACHE_DIR or _HERE / "__pycache__").absolute()  # type: ignore[attr-defined]
    yield cache_folder().absolute()


def _can_write(folder: Path) -> bool:
    return os.access(next(path for path in (folder, *folder.parents) if os.path.lexists(path)), os.W_OK)

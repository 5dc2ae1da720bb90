"""Compiles kernels once, into Numba's disk cache, and runs them on PyTorch's share of the cores."""

import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import torch
from numba import prange
from torch import Tensor

from derainbench.ops.simd.vectors import LANES, inlined, njit

_SHARED_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
# Numba's fallback thread pool aborts the process when two Python threads enter it together.
_ONE_LAUNCH_AT_A_TIME = threading.Lock()

_work: Any = None  # Each kernel compiles its own copy of `_every_part`, with this name bound to its function.


def _every_part(parts: int, arguments: tuple[Any, ...]) -> None:
    for part in prange(parts):
        _work(numba.int64(part), parts, *arguments)


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """`function(part, parts, ...)` does one part of a job. The result takes the other arguments and does all parts.

    Tensors must be contiguous, and arrive as arrays. By default there is one part for each of PyTorch's threads.
    """
    loop = FunctionType(_every_part.__code__, globals() | {"_work": inlined(function)})
    # Numba's cache would not notice an edit outside this file, but it is named after the function.
    sources = hashlib.sha256(_SHARED_SOURCE + Path(inspect.getfile(function)).read_bytes())
    loop.__qualname__ = f"{function.__name__}_{LANES}_{sources.hexdigest()[:8]}"
    compiled = njit(cache=True, nogil=True, parallel=True, no_cfunc_wrapper=True, error_model="numpy")(loop)

    def launch(*arguments: Any, parts: int | None = None) -> None:
        threads = torch.get_num_threads()
        with _ONE_LAUNCH_AT_A_TIME:
            numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
            compiled(threads if parts is None else parts, tuple(map(_plain, arguments)))
        if torch.get_num_threads() != threads:  # Starting Numba's pool resets the shared OpenMP runtime.
            torch.set_num_threads(threads)

    return launch


def _plain(argument: Any) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    assert argument.is_contiguous(), "kernels index raw memory"
    return argument.detach().numpy()


@inlined
def share(total: int, part: int, parts: int) -> range:
    return range(total * part // parts, total * (part + 1) // parts)


def runs_fused(*tensors: Tensor) -> bool:
    """Whether a layer should use its kernel. Its plain PyTorch twin serves GPUs, other precisions and tracing."""
    suited = all(t.is_cpu and t.dtype == torch.float32 and type(t) in _ORDINARY for t in tensors)
    watched = torch.jit.is_tracing() or torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu")
    return suited and not watched and _fusing.get() and tensors[0].numel() > 0


_ORDINARY = (Tensor, torch.nn.Parameter)
_fusing = ContextVar("fusing", default=True)


@contextmanager
def plain_layers() -> Iterator[None]:
    """Within this, layers run as plain PyTorch: for comparisons, and for second derivatives."""
    token = _fusing.set(False)
    try:
        yield
    finally:
        _fusing.reset(token)

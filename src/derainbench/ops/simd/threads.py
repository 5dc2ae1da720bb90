"""Compiles kernels, and runs them on PyTorch's share of the cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from types import FunctionType
from typing import Any

import numba
import torch
from numba import prange
from torch import Tensor

from derainbench.ops.simd.kernel_cache import KernelCache
from derainbench.ops.simd.vectors import inlined, njit

# Numba's fallback thread pool aborts the process when two Python threads enter it together.
_ONE_LAUNCH_AT_A_TIME = threading.Lock()

_work: Any = None  # Each kernel compiles its own copy of `_every_part`, with this name bound to its function.


def _every_part(parts: int, pooled: bool, arguments: tuple[Any, ...]) -> None:
    if pooled:
        for part in prange(parts):
            _work(numba.int64(part), parts, *arguments)
    else:
        for index in range(parts):
            _work(index, parts, *arguments)


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """`function(part, parts, ...)` does one part of a job. The result takes the other arguments and does all parts.

    Tensors must be contiguous, and arrive as arrays. By default there is one part for each of PyTorch's threads.
    """
    work = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    loop, stored = FunctionType(_every_part.__code__, globals() | {"_work": work}), KernelCache(function)
    loop.__qualname__ = stored.name  # Machine code is linked by name.
    compiled = njit(nogil=True, parallel=True, no_cfunc_wrapper=True, error_model="numpy")(loop)
    compiled._cache = stored  # Numba has no public way to give a function another cache.

    def launch(*arguments: Any, parts: int | None = None) -> None:
        threads, arrays = torch.get_num_threads(), tuple(map(_plain, arguments))
        parts = threads if parts is None else parts
        # A forked child, such as a DataLoader's worker, inherits a pool without its threads. Entering it is fatal.
        if _start_pool() != os.getpid() or threads == 1:
            compiled(parts, False, arrays)
            return
        with _ONE_LAUNCH_AT_A_TIME:
            _on_pool(min(threads, numba.config.NUMBA_NUM_THREADS), compiled, parts, arrays)  # type: ignore[attr-defined]

    return launch


def _on_pool(threads: int, compiled: Callable[..., None], parts: int, arrays: tuple[Any, ...]) -> None:
    if (hosts_threads := numba.get_num_threads()) == threads:
        return compiled(parts, True, arrays)
    numba.set_num_threads(threads)
    try:
        compiled(parts, True, arrays)
    finally:
        numba.set_num_threads(hosts_threads)


@cache
def _start_pool() -> int:
    """Returns the process that owns the pool. Starting it changes two of the host's settings, which are put back."""
    threads, start_method = torch.get_num_threads(), multiprocessing.get_start_method(allow_none=True)
    numba.get_num_threads()
    multiprocessing.set_start_method(start_method, force=True)
    if torch.get_num_threads() != threads:  # The two share one OpenMP runtime.
        torch.set_num_threads(threads)
    return os.getpid()


def _plain(argument: Any) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    assert argument.is_cpu and argument.is_contiguous(), "kernels index raw memory"
    return argument.numpy(force=True)


@inlined
def share(total: int, part: int, parts: int) -> range:
    return range(total * part // parts, total * (part + 1) // parts)


def sum_parts(slabs: Tensor) -> Tensor:
    """Over the first axis, twice as fast as `sum(0)`."""
    # detach(): autograd forbids writing in place to a view that an operator returns.
    return reduce(torch.add, slabs.unbind()).detach()


def runs_fused(*tensors: Tensor) -> bool:
    """Whether a layer should use its kernel. Its plain PyTorch twin serves GPUs, other precisions and compilers."""
    if torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"):
        return False
    suited = all(t.is_cpu and t.dtype == torch.float32 and type(t) in _ORDINARY for t in tensors)
    return suited and _fusing.get() and tensors[0].numel() > 0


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

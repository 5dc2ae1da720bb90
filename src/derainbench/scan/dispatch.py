"""Chooses the back end for a scan."""

import importlib.util
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

import torch
from torch import Tensor

from derainbench.scan.cpu import numba_scan
from derainbench.scan.problem import ScanProblem
from derainbench.scan.reference import reference_scan
from derainbench.scan.stacked import stacked_scan
from derainbench.support.errors import UserError, unknown_name

BackEnd = Callable[[ScanProblem], tuple[Tensor, Tensor]]
BACK_ENDS = ("numba", "triton", "mamba-ssm", "reference")
_chosen = ContextVar[BackEnd | None]("back_end", default=None)


def selective_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """The output, shaped like the signal, and the last state (sequences, directions, states, channels)."""
    if chosen := _chosen.get():
        return chosen(problem)
    if problem.signal.dtype == torch.float64 or problem.signal.numel() == 0:
        return reference_scan(problem)
    return (gpu_back_end() if problem.signal.is_cuda else numba_scan)(problem)


def gpu_back_end() -> BackEnd:
    default = "triton" if importlib.util.find_spec("triton") else "numba"
    return back_end(os.environ.get("DERAINBENCH_GPU_SCAN", "").casefold() or default)


@cache
def back_end(name: str) -> BackEnd:
    try:
        if name == "triton":
            from derainbench.scan.gpu import triton_scan

            return triton_scan
        if name == "mamba-ssm":
            from mamba_ssm.ops.selective_scan_interface import selective_scan_fn

            return partial(stacked_scan, selective_scan_fn)
    except Exception as error:  # A mismatched CUDA extension can raise anything.
        raise UserError(f"the scan back end '{name}' fails to import: {error}") from error
    if name not in BACK_ENDS:
        raise unknown_name("scan back end", name, BACK_ENDS)
    return numba_scan if name == "numba" else reference_scan


@contextmanager
def scanning_with(chosen: BackEnd) -> Iterator[None]:
    token = _chosen.set(chosen)
    try:
        yield
    finally:
        _chosen.reset(token)

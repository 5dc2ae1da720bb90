"""Chooses the back end for a scan."""

import importlib.util
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

import torch
from torch import Tensor

from derainbench.ops.precision import without_autocast
from derainbench.scan.fused import fused_scan, numba_scan
from derainbench.scan.orders import spatial_orders
from derainbench.scan.problem import ScanProblem
from derainbench.scan.reference import reference_scan
from derainbench.scan.stacked import stacked_scan
from derainbench.support.errors import UserError, unknown_name

BackEnd = Callable[[ScanProblem], tuple[Tensor, Tensor]]
BACK_ENDS = ("numba", "triton", "mamba-ssm", "reference")
_chosen = ContextVar[BackEnd | None]("back_end", default=None)


def selective_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """The output, shaped like the signal, and the last state (sequences, directions, states, channels)."""
    compiling, signal = torch.compiler.is_compiling(), problem.signal
    if not compiling and (chosen := _chosen.get()):
        return chosen(problem)
    if signal.dtype == torch.float64 or signal.numel() == 0:
        return reference_scan(problem)
    if signal.is_cuda and not compiling:
        return gpu_back_end(signal.device)(problem)
    if signal.device.type in ("cpu", "cuda", "meta"):
        return fused_scan(problem)
    return numba_scan(problem)


def gpu_back_end(device: torch.device) -> BackEnd:
    return back_end(os.environ.get("DERAINBENCH_GPU_SCAN", "").casefold() or _default_on_gpu(), device)


@cache
def _default_on_gpu() -> str:
    return "triton" if importlib.util.find_spec("triton") else "numba"


@cache
def back_end(name: str, device: torch.device) -> BackEnd:
    """Tried once, since an import proves little: Triton needs a C compiler, and mamba-ssm its CUDA extension."""
    if name not in BACK_ENDS:
        raise unknown_name("scan back end", name, BACK_ENDS)
    try:
        _probe(scan := _load(name), device)
    except Exception as error:  # A mismatched CUDA extension can raise anything.
        others = ", ".join(other for other in BACK_ENDS if other != name)
        raise UserError(
            f"the scan back end '{name}' does not work on {device}: {error}\n"
            f"Mend that, or set DERAINBENCH_GPU_SCAN to one of {others}."
        ) from error
    return scan


def _load(name: str) -> BackEnd:
    if name == "mamba-ssm":
        from mamba_ssm.ops.selective_scan_interface import selective_scan_fn

        return partial(stacked_scan, selective_scan_fn)
    return {"numba": numba_scan, "triton": fused_scan, "reference": reference_scan}[name]


@torch.no_grad()
def _probe(scan: BackEnd, device: torch.device) -> None:
    def ramp(*shape: int) -> Tensor:  # Random values would move the host's generator.
        return torch.linspace(0.1, 1, math.prod(shape), dtype=torch.float32, device=device).view(shape)

    problem = ScanProblem(
        signal=ramp(1, 4, 2),
        coefficients=ramp(1, 4, 4, 5),
        A=-ramp(1, 4, 2, 2),
        step_weight=ramp(1, 4, 1, 2),
        step_bias=ramp(1, 4, 2),
        D=ramp(1, 4, 2),
        orders=spatial_orders(2, 2, device),
    )
    with without_autocast(device):
        if not torch.allclose(scan(problem)[0], reference_scan(problem)[0], rtol=0.01):
            raise ArithmeticError("its result is wrong")


@contextmanager
def scanning_with(chosen: BackEnd) -> Iterator[None]:
    token = _chosen.set(chosen)
    try:
        yield
    finally:
        _chosen.reset(token)

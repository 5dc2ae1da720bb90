"""The selective scan against mambapy's parallel scan, a plain PyTorch loop, and mamba-ssm."""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from derainbench.bench.contest import Contest, Work
from derainbench.scan import ScanProblem, selective_scan, selective_scan_fn
from derainbench.scan.dispatch import BackEnd, back_end, scanning_with
from derainbench.scan.orders import spatial_orders
from derainbench.scan.reference import reference_scan
from derainbench.scan.stacked import stacked_scan
from derainbench.support.errors import UserError

# Side, channels and states of FreqMamba's levels, for a 256 x 256 image.
LEVELS = ((256, 48, 4), (128, 96, 8), (64, 192, 16), (32, 384, 32))
LOOP = "PyTorch loop"


def mambapy_scan_fn(
    u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor, delta_bias: Tensor, **_: Any
) -> tuple[Tensor, Tensor]:
    """mambapy's parallel scan, fed as its own Mamba block feeds it, with each group of B and C as a batch entry."""
    from mambapy.pscan import pscan

    batch, groups, states, length = B.shape
    dt, x = (t.view(batch, groups, -1, length).mT for t in (functional.softplus(delta + delta_bias[:, None]), u))
    decays = torch.exp(dt.unsqueeze(-1) * A.reshape(groups, 1, -1, states))
    history = pscan(decays.flatten(0, 1), ((dt * x).unsqueeze(-1) * B.mT.unsqueeze(3)).flatten(0, 1))
    y = (history @ C.mT.flatten(0, 1).unsqueeze(-1)).squeeze(3)
    return y.mT.reshape(u.shape) + D[:, None] * u, history[:, -1].reshape(batch, -1, states)


def peer_scans() -> tuple[dict[str, BackEnd], dict[str, str]]:
    """Those that are here, and why the others are not."""
    if importlib.util.find_spec("mambapy") is None:
        return {LOOP: reference_scan}, {"mambapy": 'not installed: pip install ".[bench]"'}
    return {LOOP: reference_scan, "mambapy": partial(stacked_scan, mambapy_scan_fn)}, {}


def _image_inputs(batch: int, side: int, channels: int, states: int, device: str = "cpu") -> dict[str, Tensor]:
    rank, random = -(-channels // 16), partial(torch.randn, device=device)
    return {
        "signal": random(batch, side * side, channels),
        "coefficients": random(batch, side * side, 4, 2 * states + rank),
        "A": -torch.arange(1.0, states + 1, device=device)[:, None].repeat(1, 4, 1, channels),
        "step_weight": random(1, 4, rank, channels) / rank,
        "step_bias": random(1, 4, channels) - 4,
        "D": random(1, 4, channels),
    }


def _work(scan: Callable[..., Tensor], inputs: dict[str, Tensor], backward: bool) -> Work:
    def run() -> list[Any]:
        leaves = {name: tensor.detach().requires_grad_(backward) for name, tensor in inputs.items()}
        output = scan(**leaves)
        return [output, *torch.autograd.grad(output, [*leaves.values()], output.detach())] if backward else [output]

    return run


def _four_directions(scan: BackEnd, side: int, **inputs: Any) -> Tensor:
    return scan(ScanProblem(**inputs, orders=spatial_orders(side, side, inputs["signal"].device)))[0]


def _levels(backward: bool, shrink: int) -> Iterator[Contest]:
    peers, skipped = peer_scans()
    for side, channels, states in LEVELS:
        inputs = _image_inputs(1, side := side // shrink, channels, states)
        sides = {name: _work(partial(_four_directions, scan, side), inputs, backward) for name, scan in peers.items()}
        ours = _work(partial(_four_directions, selective_scan, side), inputs, backward)
        passes = "forward and backward" if backward else "forward"
        name = f"scan, {passes}: {side} x {side}, {channels} channels, {states} states"
        yield Contest(name, ours, sides, skipped=skipped)


forward, forward_and_backward = partial(_levels, False), partial(_levels, True)


def _looped_scan_fn(**inputs: Any) -> Any:
    with scanning_with(reference_scan):
        return selective_scan_fn(**inputs, delta_softplus=True)


def _mambapy_output(**inputs: Any) -> Tensor:
    return mambapy_scan_fn(**inputs)[0]


def mamba_layout(shrink: int) -> Iterator[Contest]:
    """`selective_scan_fn`, on tensors laid out as mamba-ssm takes them."""
    peers, skipped = peer_scans()
    scans: dict[str, Callable[..., Tensor]] = {LOOP: _looped_scan_fn}
    if "mambapy" in peers:
        scans["mambapy"] = _mambapy_output
    for batch, dim, groups, length in ((1, 768, 4, 4096 // shrink**2), (4, 192, 1, 1000 // shrink**2)):
        inputs = {name: torch.randn(batch, dim, length) for name in ("u", "delta")}
        inputs |= {name: torch.randn(batch, groups, 16, length) for name in ("B", "C")}
        inputs |= {
            "A": -torch.arange(1.0, 17).repeat(dim, 1),
            "D": torch.randn(dim),
            "delta_bias": torch.randn(dim) - 4,
        }
        ours = _work(partial(selective_scan_fn, delta_softplus=True), inputs, True)  # type: ignore[arg-type]
        sides = {name: _work(scan, inputs, True) for name, scan in scans.items()}
        name = f"selective_scan_fn, forward and backward: {batch} x {dim} x {length}, 16 states"
        yield Contest(name, ours, sides, skipped=skipped)


def on_gpu(shrink: int) -> Iterator[Contest]:
    """Against mamba-ssm or, without it, whichever of the CPU's peers is last in their list."""
    if not torch.cuda.is_available():
        raise UserError("there is no GPU")
    gpu = torch.device("cuda")
    try:
        peers, skipped = {"mamba-ssm": back_end("mamba-ssm", gpu)}, {}
    except UserError as error:
        peers, skipped = dict([peer_scans()[0].popitem()]), {"mamba-ssm": str(error)}
    for side, channels, states in LEVELS:
        inputs = _image_inputs(4, side := side // shrink, channels, states, "cuda")
        sides = {name: _work(partial(_four_directions, scan, side), inputs, True) for name, scan in peers.items()}
        ours = _work(partial(_four_directions, back_end("triton", gpu), side), inputs, True)
        name = f"GPU scan, forward and backward: 4 x {side} x {side}, {channels} channels, {states} states"
        yield Contest(name, ours, sides, skipped=skipped)

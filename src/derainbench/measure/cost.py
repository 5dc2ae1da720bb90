"""What a method costs: parameters, operations, run time and memory."""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from derainbench.measure.macs import count_macs
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.ops.tensors import best_device
from derainbench.support.errors import UserError
from derainbench.support.machine import describe_machine

MAX_SIZE = 2048


def measure_cost(card: Card, size: int = 256, seconds: float = 2.0) -> dict[str, Any]:
    """For one size x size image. Timing repeats for about `seconds`."""
    if not 1 <= size <= MAX_SIZE:
        raise UserError(f"the size must be from 1 to {MAX_SIZE}, not {size}")
    torch.manual_seed(0)
    network, device = build_network(card).eval(), best_device()
    if (steps := getattr(network, "sampling_steps", 1)) > 1:  # They all cost the same, so one is measured.
        setattr(network, "sampling_steps", 1)  # noqa: B010
    macs = {kind: steps * count for kind, count in count_macs(network, size).items()}
    network, image = network.to(device), torch.rand(1, 3, size, size, device=device)
    with torch.no_grad():
        peak = _peak_bytes(network, image)
        run_time = steps * median_seconds(lambda: network(image).cpu(), seconds)
    return {
        "size": size,
        "params": sum(parameter.numel() for parameter in network.parameters()),
        "gmacs": macs.get("dense", 0.0) / 1e9,
        "gmacs_full": sum(macs.values()) / 1e9,
        "gmacs_by_kind": {kind: count / 1e9 for kind, count in macs.items()},
        "seconds": run_time,
        "peak_mb": peak / 1e6,
        "machine": describe_machine(device),
    }


def median_seconds(work: Callable[[], object], seconds: float) -> float:
    """Runs at least once. The caller has warmed it up."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def _peak_bytes(network: nn.Module, image: Tensor) -> int:
    """The weights, plus the most that PyTorch's allocator held for one pass."""
    weights = sum(tensor.nbytes for tensor in network.state_dict().values())
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Otherwise it announces its start and stop.
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        network(image)
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    held = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        if event.device_type().name.lower() == image.device.type:
            held += event.nbytes()
            peak = max(peak, held)
    return weights + peak

"""One piece of work, done by this project and by each peer."""

import ctypes
import gc
import platform
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from derainbench.support.errors import UserError

Work = Callable[[], list[Any]]  # returns the arrays or tensors that must agree
OURS = "derainbench"
_MOST_RUNS = 9


@dataclass(frozen=True)
class Contest:
    name: str
    ours: Work
    peers: dict[str, Work]
    tolerance: float = 1e-3  # relative
    skipped: dict[str, str] = field(default_factory=dict)  # peers that cannot take part, and why
    yardstick: tuple[str, float] | None = None  # a bound from the hardware, in seconds


def available[Peer](makers: dict[str, Callable[[], Peer]]) -> tuple[dict[str, Peer], dict[str, str]]:
    """The peers that can be made here, and why the others cannot."""
    peers, skipped = {}, {}
    for name, make in makers.items():
        try:
            peers[name] = make()
        except (ImportError, RuntimeError) as error:
            skipped[name] = str(error).partition("\n")[0]
    return peers, skipped


def hold(contest: Contest, seconds: float) -> dict[str, Any]:
    """Each side gets about `seconds`. They take turns, so a change in the machine's load touches all alike."""
    sides = {OURS: contest.ours} | contest.peers
    contest.ours()  # Compiles.
    first, peaks, expected = {}, {}, list[Any]()
    for name, work in sides.items():
        results, first[name], peaks[name] = _watched(work)
        expected = expected or results
        for found, wanted in zip(results, expected, strict=True):
            found, wanted = torch.as_tensor(found).detach().double(), torch.as_tensor(wanted).detach().double()
            if found.shape != wanted.shape or not (found - wanted).norm() <= contest.tolerance * wanted.norm():
                raise UserError(f"{contest.name}: {name} and {OURS} disagree, so their times mean nothing")
    # A first run faults its memory in. It counts only where it is so long that this hardly matters.
    times = {name: [first[name]] if first[name] > max(seconds, 5) else [] for name in sides}
    while due := [
        name for name, found in times.items() if not found or (sum(found) < seconds and len(found) < _MOST_RUNS)
    ]:
        for name in due:
            times[name].append(_timed(sides[name])[1])
    medians = {name: statistics.median(found) for name, found in times.items()}
    ratios = {name: medians[name] / medians[OURS] for name in sides}
    yardstick = contest.yardstick and {"name": contest.yardstick[0], "seconds": contest.yardstick[1]}
    return {
        "name": contest.name,
        "ratio": min((ratios[name] for name in contest.peers), default=None),
        "sides": [
            {"name": name, "seconds": medians[name], "fastest": min(found), "slowest": max(found), "runs": len(found)}
            | {"ratio": ratios[name], "peak_mb": peaks[name]}
            for name, found in times.items()
        ],
        "skipped": contest.skipped,
        "yardstick": yardstick,
    }


def _timed(work: Work) -> tuple[list[Any], float]:
    started = time.perf_counter()
    results = work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return results, time.perf_counter() - started


def _watched(work: Work) -> tuple[list[Any], float, float | None]:
    """Also the most memory that the work added, in MB: the GPU's if it is in use, or the process's on Linux."""
    gc.collect()
    if has_gpu := torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
        gpu_before = torch.cuda.memory_allocated()
    if has_glibc := platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
        before = _high_water_bytes()
    timed = _timed(work)
    if has_gpu and (added := torch.cuda.max_memory_allocated() - gpu_before):
        return *timed, added / 1e6
    return *timed, (_high_water_bytes() - before) / 1e6 if has_glibc else None


def _high_water_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

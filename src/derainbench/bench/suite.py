"""The benchmarks by name."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import torch

from derainbench.bench import images, networks, scans
from derainbench.bench.contest import Contest, hold
from derainbench.bench.names import Benchmark
from derainbench.support.errors import unknown_name

# Each takes the number to divide the sides of its inputs by.
BENCHMARKS: dict[Benchmark, Callable[[int], Iterator[Contest]]] = {
    Benchmark.SCAN: scans.forward,
    Benchmark.SCAN_BACKWARD: scans.forward_and_backward,
    Benchmark.SELECTIVE_SCAN_FN: scans.mamba_layout,
    Benchmark.FREQMAMBA: networks.freqmamba_inference,
    Benchmark.FREQMAMBA_TRAINING: networks.freqmamba_training,
    Benchmark.GSDERAINNET: networks.gsderainnet_inference,
    Benchmark.GSDERAINNET_TRAINING: networks.gsderainnet_training,
    Benchmark.GS_FILTER: images.gs_filter,
    Benchmark.SCORE: images.scores,
    Benchmark.GPU_SCAN: scans.on_gpu,
}


def _chosen(name: str | None) -> list[Benchmark]:
    if not name:
        return [key for key in Benchmark if key is not Benchmark.GPU_SCAN or torch.cuda.is_available()]
    if name.casefold() not in BENCHMARKS:
        raise unknown_name("benchmark", name, [key.value for key in Benchmark])
    return [Benchmark(name.casefold())]


def run_benchmarks(name: str | None, quick: bool) -> Iterator[dict[str, Any]]:
    cv2.setNumThreads(torch.get_num_threads())
    for key in _chosen(name):
        torch.manual_seed(0)
        contests = BENCHMARKS[key](8 if quick else 1)
        while True:
            with contextlib.redirect_stdout(sys.stderr):  # A peer's chatter would spoil --json.
                if (contest := next(contests, None)) is None:
                    break
                outcome = hold(contest, 0.05 if quick else 1.5)
            yield {"benchmark": key} | outcome

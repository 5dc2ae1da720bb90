"""The benchmarks by name."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import torch

from derainbench.bench import images, networks, scans
from derainbench.bench.contest import Contest, hold
from derainbench.support.errors import unknown_name

# Each takes the number to divide the sides of its inputs by.
BENCHMARKS: dict[str, Callable[[int], Iterator[Contest]]] = {
    "scan": scans.forward,
    "scan-backward": scans.forward_and_backward,
    "selective-scan-fn": scans.mamba_layout,
    "freqmamba": networks.freqmamba_inference,
    "freqmamba-training": networks.freqmamba_training,
    "gsderainnet": networks.gsderainnet,
    "gs-filter": images.gs_filter,
    "score": images.scores,
    "gpu-scan": scans.on_gpu,
}


def run_benchmarks(name: str | None, quick: bool) -> Iterator[dict[str, Any]]:
    if name and name.casefold() not in BENCHMARKS:
        raise unknown_name("benchmark", name, BENCHMARKS)
    cv2.setNumThreads(torch.get_num_threads())
    for key in [name.casefold()] if name else [k for k in BENCHMARKS if k != "gpu-scan" or torch.cuda.is_available()]:
        torch.manual_seed(0)
        contests = BENCHMARKS[key](8 if quick else 1)
        while True:
            with contextlib.redirect_stdout(sys.stderr):  # A peer's chatter would spoil --json.
                if (contest := next(contests, None)) is None:
                    break
                outcome = hold(contest, 0.05 if quick else 1.5)
            yield {"benchmark": key} | outcome

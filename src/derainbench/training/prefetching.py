"""Keeps a GPU from waiting for its batches. A run's digest covers none of this."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import torch

from derainbench.training.batches import Batch, Sampler


class Prefetcher:
    """Makes the batch that follows in a thread, while the device works on this one."""

    def __init__(self, make: Callable[[int, int, int], Batch], thread: ThreadPoolExecutor) -> None:
        self._make, self._thread = make, thread
        self._ahead: dict[tuple[int, int, int], Future[Batch]] = {}

    def batch(self, first_sample: int, size: int, patch: int) -> Batch:
        wanted, following = (first_sample, size, patch), (first_sample + size, size, patch)
        # At the start of a stage the guess was wrong.
        batch = (self._ahead.get(wanted) or self._thread.submit(self._make, *wanted)).result()
        self._ahead = {following: self._thread.submit(self._make, *following)}
        return batch


@contextmanager
def prefetched(sampler: Sampler, device: torch.device) -> Iterator[Sampler]:
    """A run on the CPU keeps to its own threads, which are busy with the step."""
    if device.type != "cuda":
        yield sampler
        return

    def pinned(first_sample: int, size: int, patch: int) -> Batch:
        inputs, target = sampler.batch(first_sample, size, patch)
        with torch.cuda.device(device):  # A new thread starts on the first GPU.
            return [tensor.pin_memory() for tensor in inputs], target.pin_memory()

    with ThreadPoolExecutor(1) as thread:
        yield Prefetcher(pinned, thread)

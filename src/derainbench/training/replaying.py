"""Spares a GPU the wait for Python, which launches kernels more slowly than they run. A run's digest covers none of it.

A network takes part by having `repeated_blocks`, the names of the classes that are worth compiling, if any. It thereby
promises that its training pass draws no random numbers, never waits for the device, and takes one path for every batch.
"""

import operator
from collections.abc import Callable

import torch
from torch import Tensor, nn

from derainbench.methods.recipes import Recipe
from derainbench.scan.dispatch import uses_triton

Work = Callable[[list[Tensor]], Tensor]
PLAIN_CALLS = 2  # They let the libraries choose and compile their kernels, which a recording cannot hold.
_PIXELS_WORTH_COMPILING = 3e8


def runner_for(network: nn.Module, device: torch.device) -> Callable[[Work, list[Tensor]], Tensor]:
    """It must get the same work at every call. It does not keep it, so a learner's memory is freed with the learner."""
    return _Replay(device) if _takes_part(network, device) else operator.call


def compile_for_long_run(network: nn.Module, recipe: Recipe, device: torch.device) -> None:
    """Block by block, since blocks of one size share their kernels. The whole network would take many minutes."""
    if _takes_part(network, device) and recipe.pixels >= _PIXELS_WORTH_COMPILING:
        for module in network.modules():
            if type(module).__name__ in vars(type(network))["repeated_blocks"]:
                module.compile(fullgraph=True, dynamic=False)


def _takes_part(network: nn.Module, device: torch.device) -> bool:
    # Not inherited, since a subclass may break the promise.
    return "repeated_blocks" in vars(type(network)) and device.type == "cuda" and uses_triton(device)


class _Replay:
    """Records the work as a CUDA graph, for each size of batch in turn. Gradients stay in the graph's memory."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._batch: list[Tensor] = []
        self._recording: tuple[torch.cuda.CUDAGraph, Tensor] | None = None
        self._calls = 0

    def __call__(self, work: Work, batch: list[Tensor]) -> Tensor:
        if [tensor.shape for tensor in batch] != [tensor.shape for tensor in self._batch]:
            self._batch = [torch.empty_like(tensor, device=self._device) for tensor in batch]
            self._recording, self._calls = None, 0
        for place, tensor in zip(self._batch, batch, strict=True):
            place.copy_(tensor, non_blocking=True)
        self._calls += 1
        if self._calls <= PLAIN_CALLS:
            return self._plain_call(work)
        if self._recording is None:
            graph = torch.cuda.CUDAGraph()
            # The thread that prepares batches goes on using the device meanwhile.
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._recording = graph, work(self._batch)
        graph, result = self._recording
        graph.replay()
        return result

    def _plain_call(self, work: Work) -> Tensor:
        """On the stream of the recording, since autograd keeps to the stream on which it first met a parameter."""
        self._stream.wait_stream(torch.cuda.current_stream(self._device))
        # A block is compiled for each level and patch size, and by default the ninth time is an error.
        with torch.cuda.stream(self._stream), torch._dynamo.config.patch(recompile_limit=256):
            result = work(self._batch)
        self._stream.synchronize()
        return result

"""Spares a GPU the wait for Python, which launches kernels more slowly than they run. No digest covers any of it."""

from collections.abc import Callable

import torch
from torch import Tensor

from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.scan.dispatch import uses_triton
from derainbench.training.steps import Learner

Work = Callable[[list[Tensor]], Tensor]
PLAIN_CALLS = 2  # They let the libraries choose and compile their kernels, which a recording cannot hold.
PIXELS_WORTH_COMPILING = 3e8
# These networks draw no random numbers, never wait for the device, and take one path for every batch.
# Each is given with the class of its repeated block.
_REPLAYABLE = {
    "derainbench.networks.freqmamba.FreqMamba": "FreqSSMBlock",
    "derainbench.networks.freqmamba_released.ReleasedFreqMamba": "_Block",
    "derainbench.networks.gsderainnet.GSDerainNet": None,
    "derainbench.networks.photo_unet.PhotoUNet": None,
}


def fastest_learner(card: Card, recipe: Recipe, seed: int, device: torch.device, compiles: bool = False) -> Learner:
    if not (card.network in _REPLAYABLE and device.type == "cuda" and uses_triton(device)):
        return Learner(card, recipe, seed, device)
    learner = _ReplayingLearner(card, recipe, seed, device)
    # Block by block, since blocks of one size share their kernels. The whole network would take many minutes.
    for module in learner.network.modules():
        if compiles and type(module).__name__ == _REPLAYABLE[card.network]:
            module.compile(fullgraph=True, dynamic=False)
    return learner


class _ReplayingLearner(Learner):
    def __init__(self, card: Card, recipe: Recipe, seed: int, device: torch.device) -> None:
        super().__init__(card, recipe, seed, device)
        self._replay = _Replay(device)

    def _gradients(self, batch: list[Tensor]) -> Tensor:
        return self._replay(super()._gradients, batch)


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

"""Training patches. A batch depends only on the seed and its place in the run, so resuming is exact."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.training.loading import DecodedPairs

Batch = tuple[list[Tensor], Tensor]  # the network's arguments, and the target


class Sampler(Protocol):
    def batch(self, first_sample: int, size: int, patch: int) -> Batch: ...


class PatchSampler:
    """Goes through the pairs in shuffled epochs, cutting one random patch at each visit. `device` is the filter's."""

    def __init__(
        self, pairs: DecodedPairs, seed: int, augment: str, base_filter: nn.Module | None, device: torch.device
    ) -> None:
        self._pairs, self._seed, self._augment = pairs, seed, augment
        self._base_filter, self._device = base_filter, device
        self._epoch, self._order = -1, np.empty(0, int)

    def batch(self, first_sample: int, size: int, patch: int) -> Batch:
        samples = [self._sample(first_sample + i, patch) for i in range(size)]
        degraded, truth, *bases = (np.stack(layers) for layers in zip(*samples, strict=True))
        stacks = np.divide(degraded, 255, dtype=np.float32), *bases, np.divide(truth, 255, dtype=np.float32)
        *inputs, target = (torch.from_numpy(np.ascontiguousarray(stack)).permute(0, 3, 1, 2) for stack in stacks)
        return inputs, target

    def _sample(self, number: int, patch: int) -> list[np.ndarray]:
        epoch, position = divmod(number, len(self._pairs.sizes))
        if epoch != self._epoch:
            shuffle = np.random.default_rng([self._seed, 0, epoch])
            self._epoch, self._order = epoch, shuffle.permutation(len(self._pairs.sizes))
        index, random = int(self._order[position]), np.random.default_rng([self._seed, 1, number])
        height, width = self._pairs.sizes[index]
        top, left = (int(random.integers(max(0, side - patch) + 1)) for side in (height, width))
        box = slice(top, min(height, top + patch)), slice(left, min(width, left + patch))

        layers = [*self._pairs.region(index, box)]
        if self._base_filter is not None:
            layers.append(self._pairs.base(index, box, self._base_filter, self._device, visits=epoch))
        if min(height, width) < patch:
            shortfall = [(0, max(0, patch - height)), (0, max(0, patch - width)), (0, 0)]
            layers = [np.pad(layer, shortfall, mode="reflect") for layer in layers]
        if self._augment != "none" and random.integers(2):
            layers = [layer[:, ::-1] for layer in layers]
        if self._augment == "flips-and-turns":
            turns = int(random.integers(4))
            layers = [np.rot90(layer, turns) for layer in layers]
        return layers

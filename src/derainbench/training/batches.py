"""Training patches. A batch depends only on the seed and its place in the run, so resuming is exact."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.datasets.pairs import Pair
from derainbench.ops.tensors import Box, reach_of, to_tensor, widened
from derainbench.support.parallel import map_images

_DECODED_AT_ONCE = 16


class DecodedPairs:
    """Every pair, decoded once into a nameless scratch file, so that memory does not grow with the set."""

    def __init__(self, pairs: Sequence[Pair], folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.sizes: list[tuple[int, int]] = []
        self._offsets: list[int] = []
        for start in range(0, len(pairs), _DECODED_AT_ONCE):
            for degraded, truth in map_images(Pair.read_both, pairs[start : start + _DECODED_AT_ONCE], "decoding"):
                self.sizes.append((truth.shape[0], truth.shape[1]))
                self._offsets.append(self._file.tell())
                self._file.writelines([degraded.data, truth.data])
        self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def region(self, index: int, truth: bool, box: Box) -> np.ndarray:
        (height, width), (rows, columns) = self.sizes[index], box
        start = self._offsets[index] + (truth * height + rows.start) * width * 3
        content = os.pread(self._file.fileno(), (rows.stop - rows.start) * width * 3, start)
        return np.frombuffer(content, np.uint8).reshape(-1, width, 3)[:, columns]


class PatchSampler:
    """Goes through the pairs in shuffled epochs, cutting one random patch at each visit."""

    def __init__(self, pairs: DecodedPairs, seed: int, augment: str, base_filter: nn.Module | None) -> None:
        self._pairs, self._seed, self._augment, self._base_filter = pairs, seed, augment, base_filter
        self._epoch, self._order = -1, np.empty(0, int)

    def batch(self, first_sample: int, size: int, patch: int) -> tuple[list[Tensor], Tensor]:
        """The network's arguments, and the target."""
        samples = [self._sample(first_sample + i, patch) for i in range(size)]
        stacks = (np.stack(layers) for layers in zip(*samples, strict=True))
        *inputs, target = (torch.from_numpy(stack).permute(0, 3, 1, 2) for stack in stacks)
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

        outer, inner = widened(box, reach_of(self._base_filter), height, width)
        context = to_tensor(self._pairs.region(index, False, outer))
        inputs = [context] if self._base_filter is None else [context, self._base_filter(context)]
        tensors = [*(tensor[..., *inner] for tensor in inputs), to_tensor(self._pairs.region(index, True, box))]
        layers = [tensor[0].permute(1, 2, 0).numpy() for tensor in tensors]

        if min(height, width) < patch:
            shortfall = [(0, max(0, patch - height)), (0, max(0, patch - width)), (0, 0)]
            layers = [np.pad(layer, shortfall, mode="reflect") for layer in layers]
        mirror = self._augment != "none" and random.integers(2)
        turns = int(random.integers(4)) if self._augment == "flips-and-turns" else 0
        return [np.rot90(layer[:, ::-1] if mirror else layer, turns) for layer in layers]

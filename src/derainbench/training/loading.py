"""Where patches come from: each image is decoded and filtered when first needed. A run's digest covers none of this."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import nn

from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.ops.tensors import Box, reach_of, to_tensor, widened
from derainbench.support.digests import digest, file_checksum
from derainbench.support.errors import UserError
from derainbench.support.numerics import NUMERICS_VERSION
from derainbench.training.runs import Run
from derainbench.training.stored_images import StoredImages, shared_folder

_FILTERED_SIDE = 1024  # A larger image is filtered in tiles, which bounds the device's memory.


class DecodedPairs:
    """`base_folder` serves one filter on one device."""

    def __init__(self, split: Split, pairs: Sequence[Pair], folder: Path, base_folder: Path) -> None:
        sizes = dict(zip(split.pairs, split.survey.sizes.tolist(), strict=True))
        self.sizes: list[tuple[int, int]] = [(height, width) for width, height in map(sizes.__getitem__, pairs)]
        self._pairs, self._names = pairs, [split.pair_digests[pair.name] for pair in pairs]
        self._images, self._bases = StoredImages(folder, np.uint8), StoredImages(base_folder, np.float32)
        self._base_folder = base_folder

    def region(self, index: int, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The bytes of the degraded image, and of the truth."""
        both = self._images.region(self._names[index], box, lambda: self._decoded(index))
        return both[:, 0], both[:, 1]

    def base(self, index: int, box: Box, base_filter: nn.Module, device: torch.device, visits: int) -> np.ndarray:
        """That part of the whole image's base layer. `visits` counts the earlier ones to this image.

        A CPU filters only around each patch, until that has cost as much as filtering the image would have.
        The two ways differ in the last bits, so the choice must not depend on what is stored.
        """
        (height, width), reach = self.sizes[index], reach_of(base_filter)
        rows, columns = (
            min(side, span.stop - span.start + 2 * reach) for span, side in zip(box, (height, width), strict=True)
        )
        if not reach or (device.type == "cpu" and (visits + 1) * rows * columns < height * width):
            return self._filtered(index, box, base_filter, device)

        def whole() -> np.ndarray:
            tiles = [
                [self._filtered(index, (down, across), base_filter, device)[:, None] for across in _spans(width)]
                for down in _spans(height)
            ]
            return np.concatenate([np.concatenate(row, axis=2) for row in tiles])

        return self._bases.region(self._names[index], box, whole)[:, 0]

    def discard_bases(self) -> None:
        shutil.rmtree(self._base_folder, ignore_errors=True)

    def _decoded(self, index: int) -> np.ndarray:
        pair = self._pairs[index]
        images = pair.read_both()
        # Other runs would trust what is stored under this name.
        if digest([file_checksum(path) for path in pair.files], pair.left) != self._names[index]:
            raise UserError(f"{' or '.join(map(str, pair.files))} has changed since the run started")
        return np.stack(images, axis=1)

    def _filtered(self, index: int, box: Box, base_filter: nn.Module, device: torch.device) -> np.ndarray:
        outer, inner = widened(box, reach_of(base_filter), *self.sizes[index])
        base = base_filter(to_tensor(self.region(index, outer)[0]).to(device))
        return base[0, :, *inner].permute(1, 2, 0).float().cpu().numpy()


def _spans(side: int) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise([*range(0, side, _FILTERED_SIDE), side])))


def pairs_of(run: Run, device: torch.device) -> DecodedPairs:
    """All runs on a set share its decoded images. The base layers are this run's, and outlast an interruption."""
    split = run.data.split
    images = shared_folder("pairs", digest(split.content_digest, NUMERICS_VERSION))
    return DecodedPairs(split, run.data.training, images, shared_folder(f"bases-{device.type}", run.digest))


@contextmanager
def temporary_pairs(split: Split, count: int | None = None) -> Iterator[DecodedPairs]:
    """The first `count` pairs, for a few steps with one filter. Nothing stays on disk."""
    with tempfile.TemporaryDirectory() as folder:
        yield DecodedPairs(split, split.pairs[:count], Path(folder, "pairs"), Path(folder, "bases"))

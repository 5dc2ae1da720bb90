"""Whatever produces the images that are scored: a network, a folder of results, or the input itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from derainbench.datasets.pairs import Pair
from derainbench.datasets.result_images import result_reader
from derainbench.datasets.splits import Split
from derainbench.datasets.store import title
from derainbench.images import image_files
from derainbench.methods.cards import Card
from derainbench.methods.finding import files_read
from derainbench.methods.origins import Origin
from derainbench.support.digests import digest, file_digests
from derainbench.support.errors import UserError

if TYPE_CHECKING:
    from derainbench.methods.tiling import Restorer


INPUT = "input"
CLEAN_AMPLITUDE, CLEAN_PHASE = "clean-amplitude", "clean-phase"
NOT_METHODS = (INPUT, CLEAN_AMPLITUDE, CLEAN_PHASE)


@dataclass(frozen=True)
class Subject:
    name: str
    origin: Origin = Origin.COMPUTED
    card: Card | None = None
    weights: Path | None = None
    images: Path | None = None
    truncate: bool = False

    @property
    def label(self) -> str:
        """Truncated scores are a check on the harness, and must not pass for the method's own."""
        return f"{self.name}-truncated" if self.truncate else self.name

    def files_digest(self) -> str:
        """Of the authors' files. Weights trained here are identified by their run."""
        if self.images is not None:
            return digest(
                file_digests(
                    self.images,
                    [path.relative_to(self.images).as_posix() for path in image_files(self.images, recursive=True)],
                )
            )
        if self.origin is Origin.AUTHORS_WEIGHTS and self.weights is not None:
            assert self.card is not None
            names = [path.name for path in files_read(self.card, self.weights)]
            return digest(list(file_digests(self.weights.parent, names).values()))
        return ""

    @cached_property
    def restorer(self) -> Restorer:
        from derainbench.methods.building import build_network
        from derainbench.methods.tiling import Restorer
        from derainbench.methods.weights import load_method
        from derainbench.ops.tensors import best_device

        assert self.card is not None
        network = load_method(self.weights, self.card)[1] if self.weights else build_network(self.card)
        return Restorer(network.to(best_device()), self.card.tiling, self.card.tiling.whole_pixels, self.truncate)

    def is_tiled(self, height: int, width: int) -> bool:
        """Whether tiling may have changed the result."""
        return self.card is not None and self.restorer.blends(height, width)

    def producer(self, split: Split) -> Callable[[Pair, np.ndarray], np.ndarray]:
        """A function from a pair and its degraded image to the result. Only a card with `sees_truth` gets the truth."""
        if self.images is not None:
            return result_reader(self.images, split.pairs)
        if self.card is not None and self.card.sees_truth:
            if not split.has_truth:
                raise UserError(f"'{self.name}' looks at the ground truth, and {title(split.dataset)} has none")
            return lambda pair, degraded: self.restorer(degraded, truth=pair.read_both()[1])
        if self.card is not None:
            return lambda _, degraded: self.restorer(degraded)
        if self.name == INPUT:
            return lambda _, degraded: degraded
        from derainbench.measure.spectrum_swap import swap_spectrum

        if self.name == CLEAN_PHASE:
            return lambda pair, degraded: swap_spectrum(degraded, pair.read_both()[1])
        return lambda pair, degraded: swap_spectrum(pair.read_both()[1], degraded)

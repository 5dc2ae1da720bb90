"""One pass over every image of a split, which proves it readable and notes what later steps need."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from derainbench.datasets.pairs import Pair
from derainbench.datasets.scenes import thumbnail
from derainbench.metrics.fidelity import psnr
from derainbench.support.cache import cached
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.digests import digest
from derainbench.support.parallel import map_images

# Smaller differences between an input and its truth are compression noise.
_VISIBLE = 8


@dataclass(frozen=True)
class Survey:
    """Each array has one entry per pair."""

    sizes: np.ndarray  # width, height
    thumbnails: np.ndarray  # of the truth, or of the photo if there is none
    input_psnr: np.ndarray  # under `protocol`
    brighter_and_darker: np.ndarray  # how many sampled values of the input are visibly so


def survey(pairs: Sequence[Pair], content_digest: str, protocol: str) -> Survey:
    name = f"surveys/{digest(content_digest, protocol, code_digest(__name__, name_of(Pair)))}"
    with np.load(io.BytesIO(cached(name, lambda: _surveyed(pairs, protocol)))) as arrays:
        return Survey(**arrays)


def _surveyed(pairs: Sequence[Pair], protocol: str) -> bytes:
    def inspect(pair: Pair) -> tuple[object, ...]:
        degraded, truth = pair.read()
        size = degraded.shape[1::-1]
        if truth is None:
            return size, thumbnail(degraded), np.nan, (0, 0)
        change = degraded[::4, ::4].astype(np.int16) - truth[::4, ::4]
        counts = np.count_nonzero(change > _VISIBLE), np.count_nonzero(change < -_VISIBLE)
        return size, thumbnail(truth), psnr(degraded, truth, protocol), counts

    sizes, thumbnails, scores, counts = map(np.array, zip(*map_images(inspect, pairs, "checking"), strict=True))
    result = Survey(sizes, thumbnails, scores, counts)
    buffer = io.BytesIO()
    np.savez(buffer, **asdict(result))
    return buffer.getvalue()

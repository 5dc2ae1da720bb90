"""Per-image scores of one subject on one set of images."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.images import write_image
from derainbench.measure.subjects import Subject
from derainbench.metrics.fidelity import fidelity
from derainbench.support.errors import UserError
from derainbench.support.meter import meter

MEASURED_COLUMNS = ("image", "protocol", "metric", "value")
NO_REFERENCE = "no-reference"  # the protocol of a metric that needs no truth
_SAMPLES = 3


def sample_pairs(pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """The images that figures show. They are evenly spaced through the set, never picked by their scores."""
    count = min(_SAMPLES, len(pairs))
    return tuple(pairs[(2 * i + 1) * len(pairs) // (2 * count)] for i in range(count))


def evaluate(
    subject: Subject,
    split: Split,
    pairs: tuple[Pair, ...],
    protocols: Collection[str],
    samples: Path | None = None,
) -> tuple[list[dict[str, Any]], list[str]]:
    """One row per image, protocol and metric, and the names of the images that were tiled.

    `NO_REFERENCE` gives BIQI instead of PSNR and SSIM. The results for `sample_pairs` are saved in `samples`.
    """
    produce, shown = subject.producer(split), sample_pairs(pairs)
    rows, tiled, with_biqi = [], [], NO_REFERENCE in protocols
    for pair in _with_progress(pairs if split.has_truth or with_biqi else shown, subject.name):
        degraded, truth = pair.read()
        try:
            restored = produce(pair, degraded)
        except UserError as error:
            raise UserError(f"{subject.name} on {pair.input}: {error}") from error
        if with_biqi:
            from derainbench.measure.no_reference import biqi

            scores = {NO_REFERENCE: {"biqi": biqi(restored)}}
        else:
            scores = {} if truth is None else {name: fidelity(restored, truth, name) for name in protocols}
        rows += [
            {"image": pair.name, "protocol": protocol, "metric": metric, "value": value}
            for protocol, values in scores.items()
            for metric, value in values.items()
        ]
        if subject.is_tiled(*degraded.shape[:2]):
            tiled.append(pair.name)
        if samples and pair in shown:
            write_image(samples / f"{pair.name}.png", np.rint(restored).astype(np.uint8))
    return rows, tiled


def _with_progress(pairs: tuple[Pair, ...], label: str) -> Iterator[Pair]:
    with meter(label, 0, len(pairs), "images") as show:
        for pair in pairs:
            yield pair
            show("")

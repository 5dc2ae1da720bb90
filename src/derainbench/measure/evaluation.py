"""Per-image scores of one subject on one set of images."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from derainbench.datasets.pairs import Pair
from derainbench.images import write_image
from derainbench.measure.subjects import Subject
from derainbench.metrics.fidelity import PROTOCOLS, fidelity
from derainbench.support.errors import UserError

NO_REFERENCE = "no-reference"  # the protocol of a metric that needs no truth
_SAMPLES = 3


def sample_pairs(pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """The images that figures show. They are evenly spaced through the set, never picked by their scores."""
    count = min(_SAMPLES, len(pairs))
    return tuple(pairs[(2 * i + 1) * len(pairs) // (2 * count)] for i in range(count))


def evaluate(
    subject: Subject, pairs: tuple[Pair, ...], scenes: Mapping[str, str], with_biqi: bool, samples: Path
) -> tuple[list[dict[str, Any]], list[str]]:
    """One row per image, protocol and metric, and the names of the images that were tiled."""
    produce, shown = subject.producer(pairs), sample_pairs(pairs)
    rows, tiled = [], []
    for pair in tqdm(pairs if pairs[0].has_truth or with_biqi else shown, subject.name, delay=5, mininterval=5):
        degraded, truth = pair.read()
        try:
            restored = produce(pair, degraded)
        except UserError as error:
            raise UserError(f"{subject.name} on {pair.input}: {error}") from error
        scores = {} if truth is None else {name: fidelity(restored, truth, name) for name in PROTOCOLS}
        if with_biqi:
            from derainbench.measure.no_reference import biqi

            scores[NO_REFERENCE] = {"biqi": biqi(restored)}
        rows += [
            {"image": pair.name, "scene": scenes[pair.name], "protocol": protocol, "metric": metric, "value": value}
            for protocol, values in scores.items()
            for metric, value in values.items()
        ]
        if subject.is_tiled(*degraded.shape[:2]):
            tiled.append(pair.name)
        if pair in shown:
            write_image(samples / f"{pair.name}.png", np.rint(restored).astype(np.uint8))
    return rows, tiled

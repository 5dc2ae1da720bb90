"""Scores files or folders that the user already has."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from derainbench.datasets.naming import match_names, natural_order
from derainbench.images import check_same_size, image_files, read_image
from derainbench.metrics import fidelity
from derainbench.support.errors import UserError
from derainbench.support.parallel import map_images

Metric = Callable[[np.ndarray, Any], float]
ImageScores = tuple[str, Mapping[str, float]]  # an image's name, and its score by metric
Truth = tuple[Path, Callable[[], np.ndarray]]


def score(restored: Path, truth: Path | None, protocol: str = "y", metrics: Sequence[str] = ()) -> dict[str, Any]:
    """`truth` is a file, a folder or the name of an imported test set. An undefined score is None."""
    protocol = fidelity.check_protocol(protocol)
    names = dict.fromkeys(name.casefold() for name in metrics or (fidelity.METRICS if truth else ["biqi"]))
    functions = {name: _metric(name, protocol, truth is not None) for name in names}

    def score_image(match: tuple[Path, Truth | None]) -> ImageScores:
        path, reference = match
        pixels, true_pixels = read_image(path), None
        if reference:
            check_same_size(pixels, true_pixels := reference[1](), path, reference[0])
        values = {name: function(pixels, true_pixels) for name, function in functions.items()}
        return path.name, values

    return summarise_scores(map_images(score_image, _matches(restored, truth), "scoring"), protocol)


def summarise_scores(rows: Sequence[ImageScores], protocol: str) -> dict[str, Any]:
    """The JSON of `score`. A score that is NaN becomes None, and stays out of the mean."""
    images = [
        {"name": name} | {metric: None if math.isnan(value) else value for metric, value in values.items()}
        for name, values in rows
    ]
    defined = {metric: [row[metric] for _, row in rows if not math.isnan(row[metric])] for metric in rows[0][1]}
    means = {metric: statistics.fmean(values) if values else None for metric, values in defined.items()}
    has_protocol = any(metric in fidelity.METRICS for metric in means)
    return {"protocol": protocol if has_protocol else None, "count": len(images), "mean": means, "images": images}


def _metric(name: str, protocol: str, has_truth: bool) -> Metric:
    function: Metric
    if name in fidelity.METRICS:
        function, needs_truth = partial(getattr(fidelity, name), protocol=protocol), True
    elif name == "biqi":
        from derainbench.measure.no_reference import biqi

        return lambda restored, _: biqi(restored)
    else:
        from derainbench.measure.pyiqa_metrics import pyiqa_metric

        function, needs_truth = pyiqa_metric(name)
    if needs_truth and not has_truth:
        raise UserError(f"the metric '{name}' needs the ground truth; give it as the second argument")
    return function


def _matches(restored: Path, truth: Path | None) -> list[tuple[Path, Truth | None]]:
    if not restored.exists():
        raise UserError(f"{restored}: no such file or folder")
    images = image_files(restored) if restored.is_dir() else [restored]
    if not images:
        raise UserError(f"{restored} holds no images")
    if truth is None:
        return [(path, None) for path in sorted(images, key=lambda path: natural_order(path.name))]
    if not truth.exists():
        return _matches_in_dataset(restored, truth)
    if restored.is_dir() != truth.is_dir():
        raise UserError(f"{restored} and {truth} must be two files or two folders")
    pairs = match_names(images, image_files(truth)) if truth.is_dir() else [(restored, truth)]
    return [(image, (reference, partial(read_image, reference))) for image, reference in pairs]


def _matches_in_dataset(restored: Path, name: Path) -> list[tuple[Path, Truth | None]]:
    from derainbench.datasets.catalogue import canonical_name
    from derainbench.datasets.pairs import Pair
    from derainbench.datasets.result_images import match_results
    from derainbench.datasets.store import is_available, open_dataset

    def truth_of(pair: Pair) -> np.ndarray:
        return pair.read_both()[1]

    if not is_available(canonical_name(str(name))):
        raise UserError(f"{name}: no such file, folder or imported data set")
    pairs = open_dataset(str(name)).split("test").pairs
    results = match_results(restored, pairs)
    return [(results[pair.name], (pair.files[-1], partial(truth_of, pair))) for pair in pairs]

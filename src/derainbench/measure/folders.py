"""Scores files or folders that the user already has."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from derainbench.datasets.folders import match_folders, named_images
from derainbench.datasets.naming import natural_order
from derainbench.images import check_same_size, read_image
from derainbench.measure import cropping
from derainbench.metrics import fidelity
from derainbench.support.errors import UserError
from derainbench.support.parallel import map_images

Metric = Callable[[np.ndarray, Any], float]
ImageScores = tuple[str, Mapping[str, float]]  # an image's name, and its score by metric
Truth = tuple[Path, Callable[[], np.ndarray]]
Match = tuple[Path, Truth | None]


def score(
    restored: Path, truth: Path | None, protocol: str = "y", metrics: Sequence[str] = (), crop_truth: bool = False
) -> dict[str, Any]:
    """`truth` is a file, a folder or the name of an imported test set. An undefined score is None."""
    protocol = fidelity.check_protocol(protocol)
    names = dict.fromkeys(name.casefold() for name in metrics or (fidelity.METRICS if truth else ["biqi"]))
    functions = {name: _metric(name, protocol, truth is not None) for name in names}
    matches = _matches(restored, truth)
    cropped = _how_cropped(matches, restored) if crop_truth else None

    def score_image(match: Match) -> ImageScores:
        path, reference = match
        pixels, true_pixels = read_image(path), None
        if reference:
            true_pixels = _truth_to_fit(pixels, path, reference, cropped["at"] if cropped else None)
        name = path.relative_to(restored).as_posix() if restored.is_dir() else path.name
        return name, {metric: function(pixels, true_pixels) for metric, function in functions.items()}

    result = summarise_scores(map_images(score_image, matches, "scoring"), protocol)
    return result | {"truth_cropped": cropped} if crop_truth else result


def _how_cropped(matches: Sequence[Match], restored: Path) -> dict[str, Any] | None:
    def compared(match: Match) -> dict[str, float] | None:
        path, reference = match
        if reference and cropping.is_cut_to_a_multiple(pixels := read_image(path), true_pixels := reference[1]()):
            return cropping.misfits(pixels, true_pixels)
        return None

    misfits = [errors for errors in map_images(compared, matches, "aligning") if errors]
    return {"count": len(misfits), "at": cropping.place_of_cut(misfits, restored)} if misfits else None


def _truth_to_fit(pixels: np.ndarray, path: Path, truth: Truth, place_of_cut: str | None) -> np.ndarray:
    is_cut = cropping.is_cut_to_a_multiple(pixels, true_pixels := truth[1]())
    if is_cut and place_of_cut:
        return cropping.cut_like(pixels, true_pixels, place_of_cut)
    try:
        check_same_size(pixels, true_pixels, path, truth[0])
    except UserError as error:
        if is_cut:
            raise UserError(f"{error}. To score the part that was kept, add --crop-truth") from error
        raise
    return true_pixels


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


def _matches(restored: Path, truth: Path | None) -> list[Match]:
    if not restored.exists():
        raise UserError(f"{restored}: no such file or folder")
    if truth is None:
        images = named_images(restored) if restored.is_dir() else {restored: restored.stem}
        return [(path, None) for path in sorted(images, key=lambda path: natural_order(images[path]))]
    if not truth.exists():
        return _matches_in_dataset(restored, truth)
    if restored.is_dir() != truth.is_dir():
        raise UserError(f"{restored} and {truth} must be two files or two folders")
    pairs = match_folders(restored, truth) if truth.is_dir() else [(restored, truth)]
    return [(image, (reference, partial(read_image, reference))) for image, reference in pairs]


def _matches_in_dataset(restored: Path, name: Path) -> list[Match]:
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

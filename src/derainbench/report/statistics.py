"""95% intervals that count both the choice of test scenes and the seed of a training run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

ERROR_RATE = 0.05
_SMALLEST_P = 1e-12
Spread = tuple[float, int]  # a variance, and its degrees of freedom


@dataclass(frozen=True)
class Scores:
    values: np.ndarray  # seeds x images; NaN where an image has no score
    scenes: np.ndarray  # of each image
    trained: bool = False  # another seed would have given other values

    @property
    def defined(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.values).any(axis=0))

    @property
    def spread_between_seeds(self) -> float | None:
        """The sample standard deviation of the seeds' means. None for one seed."""
        scores = self.only(self.defined)
        if len(scores.values) < 2 or not scores.values.size or not np.isfinite(scores.values).all():
            return None
        return math.sqrt(_between_seeds(scores)[0])

    def only(self, images: np.ndarray) -> Scores:
        return Scores(self.values[:, images], self.scenes[images], self.trained)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None
    counts_seeds: bool = True  # False if training noise is in the value but not in the interval
    terms: tuple[Spread, ...] = ()  # of its variance

    @property
    def p_value(self) -> float:
        """Two-sided: the error rate at which the interval just reaches zero."""
        from scipy.optimize import brentq

        def gap(log_rate: float) -> float:
            return _half_width(self.terms, math.exp(log_rate)) - abs(self.value)

        if gap(0) >= 0:
            return 1.0
        if gap(math.log(_SMALLEST_P)) <= 0:
            return _SMALLEST_P
        return math.exp(brentq(gap, math.log(_SMALLEST_P), 0))


def mean_score(scores: Scores) -> Estimate | None:
    """The mean over images and seeds. None if no image has a score."""
    scores = scores.only(scores.defined)
    if not scores.values.size:
        return None
    if not np.isfinite(scores.values).all():
        return Estimate(float(scores.values.mean()))
    variance, freedom = _between_seeds(scores)
    seeds = (variance / len(scores.values), freedom)
    return _interval(scores.values.mean(axis=0), scores.scenes, seeds, counts_seeds=freedom > 0 or not scores.trained)


def paired_difference(first: Scores, second: Scores) -> Estimate | None:
    """`first` minus `second`, on the images that both score.

    A side with one seed is taken to vary between seeds as the other side does.
    """
    shared = first.defined & second.defined
    sides = first.only(shared), second.only(shared)
    if not shared.any() or not all(np.isfinite(side.values).all() for side in sides):
        return None
    differences = sides[0].values.mean(axis=0) - sides[1].values.mean(axis=0)
    trained = [side for side in sides if side.trained]
    spreads = [_between_seeds(side) for side in trained]
    known = [spread for spread in spreads if spread[1]]
    if len(known) == 1:
        # One estimate serves both sides, so it is one term, with its own degrees of freedom.
        seeds = [(known[0][0] * sum(1 / len(side.values) for side in trained), known[0][1])]
    else:
        seeds = [(variance / len(side.values), n) for (variance, n), side in zip(spreads, trained, strict=True)]
    return _interval(differences, sides[0].scenes, *seeds, counts_seeds=bool(known) or not trained)


def gap_to_one_run(scores: Scores, other: float) -> Estimate:
    """The mean of several seeds minus one other run's score on the same images, where only the seed is left to vary."""
    scores = scores.only(scores.defined)
    variance, freedom = _between_seeds(scores)
    return _estimate(float(scores.values.mean()) - other, [(variance * (1 + 1 / len(scores.values)), freedom)])


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. Those below a rate hold any false finding at all with at most that chance."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, stepped.clip(max=1)[np.argsort(order)]))


def _between_seeds(scores: Scores) -> Spread:
    means = scores.values.mean(axis=1)
    return (float(means.var(ddof=1)), len(means) - 1) if len(means) > 1 else (0.0, 0)


def _interval(values: np.ndarray, scenes: np.ndarray, *seeds: Spread, counts_seeds: bool) -> Estimate:
    mean = float(values.mean())
    _, scene_of_image, sizes = np.unique(scenes, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return Estimate(mean, counts_seeds=counts_seeds)
    # Images of one scene rise and fall together, so the scene is the unit. Larger scenes pull the mean
    # towards themselves, which the division undoes, and leave fewer degrees of freedom.
    shares = sizes / len(values)
    totals = np.bincount(scene_of_image, values - mean) / len(values)
    between_scenes = float((totals**2 / (1 - shares)).sum()), max(1, round(1 / float((shares**2).sum())) - 1)
    return _estimate(mean, [between_scenes, *seeds], counts_seeds)


def _estimate(value: float, spreads: list[Spread], counts_seeds: bool = True) -> Estimate:
    terms = tuple((variance, freedom) for variance, freedom in spreads if freedom)
    half_width = _half_width(terms, ERROR_RATE)
    return Estimate(value, value - half_width, value + half_width, counts_seeds, terms)


def _half_width(terms: tuple[Spread, ...], error_rate: float) -> float:
    """Each term keeps its own t quantile (Banerjee's interval). With three seeds, Welch's covers too rarely."""
    return math.sqrt(sum(variance * stdtrit(freedom, error_rate / 2) ** 2 for variance, freedom in terms))

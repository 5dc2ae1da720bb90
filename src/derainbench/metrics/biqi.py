"""The Blind Image Quality Index of Moorthy and Bovik, as in their release 1.0. Lower is better."""

import math
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pywt
from scipy.special import gamma

from derainbench.metrics.libsvm_model import LibsvmModel

_MATLAB_GREY = np.array([0.298936021293775, 0.587043074451121, 0.114020904255103])
_SHAPES = np.arange(200, 10001) / 1000
_SHAPE_RATIOS = gamma(1 / _SHAPES) * gamma(3 / _SHAPES) / gamma(2 / _SHAPES) ** 2


def biqi(pixels: np.ndarray, models_folder: Path) -> float:
    """NaN where the index has no value: an image that is under 16 pixels a side, flat, or all blocks."""
    classifier, jpeg2000, noise, blur, fading = _models(models_folder.resolve())
    grey = np.floor(pixels @ _MATLAB_GREY + 0.5)
    if not math.isfinite(jpeg := jpeg_score(grey)):
        return math.nan
    values = features(grey)
    if not np.isfinite(values).all():
        return math.nan
    scores = [jpeg2000.predict(values), jpeg, *(model.predict(values) for model in (noise, blur, fading))]
    return float(classifier.probabilities(values) @ scores)


@cache
def _models(folder: Path) -> list[LibsvmModel]:
    kinds = ("", "_jp2k", "_wn", "_blur", "_ff")
    return [LibsvmModel(folder / f"model_89{kind}", folder / f"range2{kind}") for kind in kinds]


def features(grey: np.ndarray) -> np.ndarray:
    """Variance, then generalised Gaussian shape, of the H, V and D wavelet bands, finest level first."""
    with warnings.catch_warnings(action="ignore"):  # Three levels even where all coefficients touch the border.
        levels = pywt.wavedec2(grey, "db9", mode="symmetric", level=3)[:0:-1]
    centred = [level[band] - level[band].mean() for band in range(3) for level in levels]
    variances = np.array([np.mean(band**2) for band in centred])
    with np.errstate(invalid="ignore"):
        ratios = variances / np.array([np.mean(np.abs(band)) for band in centred]) ** 2
    shapes = _SHAPES[np.abs(ratios[:, None] - _SHAPE_RATIOS).argmin(axis=1)]
    return np.concatenate([variances, np.where(np.isnan(ratios), np.nan, shapes)])


def jpeg_score(grey: np.ndarray) -> float:
    """The blockiness measure of Wang, Sheikh and Bovik, with BIQI's constants."""

    def along_rows(image: np.ndarray) -> tuple[np.floating, ...]:
        steps = np.diff(image)
        blockiness = np.abs(steps[:, 7 : 8 * (image.shape[1] // 8 - 1) : 8]).mean()
        return (blockiness, (8 * np.abs(steps).mean() - blockiness) / 7, np.mean(steps[:, :-1] * steps[:, 1:] < 0))

    if min(grey.shape) < 16:
        return math.nan
    blockiness, activity, crossings = np.mean([along_rows(grey), along_rows(grey.T)], axis=0)
    if activity < 0 or crossings == 0:
        return math.nan
    return float(-927.4240 + 850.8986 * blockiness**0.02354451 * activity**0.01287548 * crossings**-0.03414790)

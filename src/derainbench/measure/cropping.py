"""Results that a method cut down to a multiple of 16, or of another power of two."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from derainbench.support.errors import UserError

_MULTIPLES = [2, 4, 8, 16, 32, 64, 128]
# By name, where a cut lies: the share of the lost rows and columns that come before it.
_PLACES = {"top left": 0.0, "centre": 0.5}
_RESIZED = "resized"
_CLEARLY_BETTER = 0.8


def is_cut_to_a_multiple(result: np.ndarray, truth: np.ndarray) -> bool:
    cuts = {tuple(side - side % multiple for side in truth.shape[:2]) for multiple in _MULTIPLES}
    return result.shape != truth.shape and result.shape[:2] in cuts


def cut_like(result: np.ndarray, truth: np.ndarray, place: str) -> np.ndarray:
    height, width = result.shape[:2]
    top, left = (int(_PLACES[place] * lost) for lost in (truth.shape[0] - height, truth.shape[1] - width))
    return np.ascontiguousarray(truth[top : top + height, left : left + width])


def misfits(result: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The mean squared error under each account of how the result became smaller."""
    accounts = {place: cut_like(result, truth, place) for place in _PLACES}
    accounts[_RESIZED] = np.asarray(Image.fromarray(truth).resize(result.shape[1::-1]))
    return {name: float(np.square(pixels.astype(np.float32) - result).mean()) for name, pixels in accounts.items()}


def place_of_cut(found: Sequence[dict[str, float]], results: object) -> str:
    """One place for all images, from their `misfits`. A wrong one would cost decibels without a sign."""
    totals = {name: sum(errors[name] for errors in found) for name in found[0]}
    place = min(_PLACES, key=totals.__getitem__)
    if totals[_RESIZED] < _CLEARLY_BETTER * totals[place]:
        raise UserError(f"the images in {results} look resized, not cut. Save them at the size of their ground truth.")
    return place

"""Builds the pictures of BIQI's reference.json from the recipes in it."""

import hashlib

import numpy as np
from scipy import ndimage
from skimage import data


def _box(x, side):
    window = np.ones((side, side, 1), np.int64)
    return (ndimage.correlate(x, window, mode="nearest") + side**2 // 2) // side**2


def _noise(x, strength):
    pairs = np.frombuffer(hashlib.shake_128(b"biqi").digest(2 * x.size), np.uint8).astype(np.int64).reshape(-1, 2)
    return x + (strength * (pairs.sum(1) - 255) // 255).reshape(x.shape)


def _blocks(x, weight):
    means = np.empty_like(x)
    for top in range(0, x.shape[0], 8):
        for left in range(0, x.shape[1], 8):
            tile = x[top : top + 8, left : left + 8]
            means[top : top + 8, left : left + 8] = tile.sum((0, 1)) // tile[..., 0].size
    return (weight * means + (4 - weight) * x) // 4


def _streaks(x, strength):
    row, column = np.indices(x.shape[:2])
    slanted = column + row // 4
    return x + np.where((slanted % 13 == 0) & ((row + 7 * slanted) % 48 < 20), strength, 0)[..., None]


_CHANGES = {
    "crop": lambda x, top, left, height, width: x[top : top + height, left : left + width],
    "box": _box,
    "noise": _noise,
    "blocks": _blocks,
    "quantise": lambda x, step: x // step * step + step // 2,
    "darken": lambda x, divisor: x // divisor,
    "haze": lambda x, veil: (x + veil) // 2,
    "streaks": _streaks,
}


def picture_of(case):
    """With one channel or three."""
    x = np.atleast_3d(getattr(data, case["source"])()).astype(np.int64)
    for name, *arguments in case["ops"]:
        x = _CHANGES[name](x, *arguments).clip(0, 255)
    return x.astype(np.uint8)

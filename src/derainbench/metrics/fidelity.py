"""PSNR and SSIM of 8-bit RGB images, under named protocols."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from derainbench.support.errors import unknown_name

PLAIN_PROTOCOLS = {
    "y": "BT.601 luma on 16-235, not rounded",
    "y-rounded": "BT.601 luma on 16-235, rounded as MATLAB does for 8-bit input",
    "rgb": "all three channels",
}
GT_MEAN = "gt-mean"
GT_MEAN_NOTE = "GT-MEAN: each result is scaled to its truth's brightness, so this compares with no other protocol"
PROTOCOLS = PLAIN_PROTOCOLS | {GT_MEAN: "all three channels, after scaling the result to the truth's mean brightness"}
METRICS = ("psnr", "ssim")

_LUMA_WEIGHTS = np.array([[65481.0, 128553.0, 24966.0]])
_WINDOW = cv2.getGaussianKernel(11, 1.5, cv2.CV_64F)
_RADIUS = 5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
# Strips of about this many values stay in the cache, and keep memory flat for large photos.
_STRIP_VALUES = 40_000


def check_protocol(name: str) -> str:
    if name.casefold() not in PROTOCOLS:
        raise unknown_name("protocol", name, PROTOCOLS)
    return name.casefold()


def under_protocol(pixels: np.ndarray, protocol: str) -> np.ndarray:
    """The float64 values, on the 0 to 255 scale, that the protocol compares."""
    values = pixels.astype(np.float64)
    if check_protocol(protocol) in ("rgb", GT_MEAN):
        return values
    # Whole numbers up to the division, so that halves round exactly.
    luma = cv2.transform(values, _LUMA_WEIGHTS).reshape(values.shape[:2]) / 255_000 + 16
    return np.floor(luma + 0.5) if protocol.casefold() == "y-rounded" else luma


def psnr(restored: np.ndarray, truth: np.ndarray, protocol: str = "y") -> float:
    """In dB; infinite for equal images."""
    total, count = 0.0, 0
    for x, y in _strips(restored, truth, protocol, overlap=0):
        total, count = total + cv2.norm(x, y, cv2.NORM_L2SQR), count + x.size
    return 10 * math.log10(255**2 * count / total) if total else math.inf


def ssim(restored: np.ndarray, truth: np.ndarray, protocol: str = "y") -> float:
    """Mean over the 11 x 11 Gaussian windows inside the image; NaN if there is none."""

    def local_mean(values: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW)[_RADIUS:-_RADIUS]

    if min(truth.shape[:2]) <= 2 * _RADIUS:
        return math.nan
    total, count = 0.0, 0
    for x, y in _strips(restored, truth, protocol, overlap=2 * _RADIUS):
        mean_x, mean_y = local_mean(x), local_mean(y)
        product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
        covariance, variances = local_mean(x * y) - product, local_mean(x * x + y * y) - squares
        index = (2 * product + _C1) * (2 * covariance + _C2) / ((squares + _C1) * (variances + _C2))
        inside = index[:, _RADIUS:-_RADIUS]
        total, count = total + float(inside.sum()), count + inside.size
    return total / count


def _strips(
    restored: np.ndarray, truth: np.ndarray, protocol: str, overlap: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if restored.shape != truth.shape or truth.shape[2:] != (3,) or truth.dtype != np.uint8:
        raise ValueError("PSNR and SSIM need two arrays of the same height x width x 3, and a uint8 truth")
    rows = max(48, _STRIP_VALUES // truth.shape[1])
    gain = _gain_to_truth(restored, truth) if check_protocol(protocol) == GT_MEAN else None
    for top in range(0, len(truth) - overlap, rows):
        strip = slice(top, top + rows + overlap)
        found = restored[strip] if gain is None else np.minimum(restored[strip] * gain, 255)
        yield under_protocol(found, protocol), under_protocol(truth[strip], protocol)


def _gain_to_truth(restored: np.ndarray, truth: np.ndarray) -> float:
    """The ratio of their mean grey levels. A black result stays black."""
    found, wanted = (float(_LUMA_WEIGHTS[0] @ cv2.mean(image)[:3]) for image in (restored, truth))
    return wanted / found if found else 1.0


def fidelity(restored: np.ndarray, truth: np.ndarray, protocol: str) -> dict[str, float]:
    return {"psnr": psnr(restored, truth, protocol), "ssim": ssim(restored, truth, protocol)}

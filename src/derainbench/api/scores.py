"""PSNR and SSIM of any two kinds of image."""

import statistics
from collections.abc import Callable

import numpy as np

from derainbench.api.kinds import AnyImage, unpack
from derainbench.images import check_same_size
from derainbench.metrics import fidelity
from derainbench.support.errors import UserError


def psnr(a: AnyImage, b: AnyImage, protocol: str = "y") -> float:
    """In dB, of the 8-bit images that would be saved; infinite for equal ones. Of batches, the mean over images."""
    return _mean_score(fidelity.psnr, a, b, protocol)


def ssim(a: AnyImage, b: AnyImage, protocol: str = "y") -> float:
    """Of the 8-bit images that would be saved; NaN under 11 pixels a side. Of batches, the mean over images."""
    return _mean_score(fidelity.ssim, a, b, protocol)


def _mean_score(
    score: Callable[[np.ndarray, np.ndarray, str], float], a: AnyImage, b: AnyImage, protocol: str
) -> float:
    protocol = fidelity.check_protocol(protocol)
    first, second = unpack(a, "the first image").saved(), unpack(b, "the second image").saved()
    if len(first) != len(second) or not first:
        raise UserError(
            f"a score needs as many images on each side, and at least one, not {len(first)} and {len(second)}"
        )
    check_same_size(first[0], second[0], "the first image", "the second")
    return statistics.fmean(score(x, y, protocol) for x, y in zip(first, second, strict=True))

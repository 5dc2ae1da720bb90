"""The Gaussian-Shannon (GS) kernel of GSDerainNet, and the Gaussian that it is compared with."""

import math

import numpy as np


def gs_profile(t: np.ndarray, sigma: float, s: float) -> np.ndarray:
    """Equation 1, which is 2 / s at t = 0."""
    return np.exp(-(t**2) / (2 * sigma**2)) * 2 / s * np.sinc(2 * t / s)


def gs_taps(sigma: float, s: float) -> np.ndarray:
    return gs_profile(_offsets(sigma, s), sigma, s)


def gs_kernel(sigma: float, s: float) -> np.ndarray:
    """Equation 3 as printed. Its sum is not 1."""
    offsets = _offsets(sigma, s)
    return gs_profile(np.hypot(offsets[:, None], offsets), sigma, s)


def _offsets(sigma: float, s: float) -> np.ndarray:
    if not (0 < sigma <= 300 and s > 0):
        raise ValueError(f"the GS filter needs 0 < sigma <= 300 and s > 0, not sigma {sigma} and s {s}")
    radius = math.floor(3 * sigma)
    return np.arange(-radius, radius + 1.0)


def gaussian_kernel(sigma: float) -> np.ndarray:
    radius = math.ceil(4 * sigma)
    taps = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2))
    return np.outer(taps, taps)


def response(kernel: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Gain of a symmetric 1-D or 2-D kernel along one axis, at frequencies in radians per pixel."""
    taps = np.atleast_2d(kernel).sum(axis=0)
    return np.cos(np.outer(frequencies, np.arange(len(taps)) - len(taps) // 2)) @ taps


def matching_gaussian_sigma(sigma: float, s: float) -> float:
    """Width of the Gaussian whose power halves at the same frequency as this GS filter's."""
    frequencies = np.linspace(0, np.pi, 8193)
    gains = response(gs_kernel(sigma, s), frequencies)
    below = int(np.argmax(gains < gains[0] / math.sqrt(2)))
    if below == 0:
        raise ValueError(f"the GS filter with sigma {sigma} and s {s} passes every frequency")
    around = [below, below - 1]
    half_power = np.interp(gains[0] / math.sqrt(2), gains[around], frequencies[around])
    return float(math.sqrt(math.log(2)) / half_power)

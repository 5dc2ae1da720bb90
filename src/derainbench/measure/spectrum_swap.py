"""FreqMamba's Figure 2: one image's Fourier amplitude with another's phase."""

import numpy as np
from scipy import fft


def swap_spectrum(amplitude_of: np.ndarray, phase_of: np.ndarray) -> np.ndarray:
    """On the 0 to 255 scale, clipped but not rounded."""
    first, second = (fft.rfft2(image.astype(np.float64), axes=(0, 1)) for image in (amplitude_of, phase_of))
    mixed = np.abs(first) * np.exp(1j * np.angle(second))
    return np.asarray(fft.irfft2(mixed, s=amplitude_of.shape[:2], axes=(0, 1)).clip(0, 255))

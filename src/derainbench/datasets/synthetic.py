"""Seeded synthetic rain, darkness and haze, on 8-bit RGB images."""

import cv2
import numpy as np


def add_rain(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Near and far layers of slanted streaks, screened over the image."""
    height, width, _ = clean.shape
    angle = random.uniform(-0.5, 0.5)
    rain = np.zeros((height, width), np.float32)
    for density, length, blur in ((0.003, (8, 20), 0.4), (0.0008, (20, 45), 0.7)):
        layer = np.zeros((height, width), np.uint8)
        for _ in range(random.poisson(density * random.uniform(0.6, 1.4) * height * width)):
            centre, slant = random.uniform(0, (width, height)), angle + random.normal(0, 0.02)
            half = np.array([np.sin(slant), np.cos(slant)]) * random.uniform(*length) / 2
            start, end = (np.rint(16 * point).astype(int).tolist() for point in (centre - half, centre + half))
            cv2.line(layer, start, end, (int(random.integers(80, 220)),), 1, cv2.LINE_AA, shift=4)
        rain += cv2.GaussianBlur(layer.astype(np.float32) / 255, (0, 0), blur)
    return to_bytes(1 - (1 - clean / 255) * (1 - np.minimum(rain, 1)[..., None]))


def darken(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    dark = (clean / 255) ** random.uniform(1.1, 1.4) * random.uniform(0.2, 0.3)
    return to_bytes(dark + random.normal(0, 0.004, dark.shape))


def add_haze(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The scattering model, with a smooth random transmission."""
    height, width, _ = clean.shape
    coarse = random.uniform(0.35, 0.6, (3, 3))
    transmission = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    return to_bytes(clean / 255 * transmission + random.uniform(0.8, 0.95) * (1 - transmission))


def to_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8, order="C")

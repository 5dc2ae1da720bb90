"""Writes the training pairs of the default model, from the leak-free training part of Rain800.

python scripts/everyday_mix.py FOLDER
derainbench data import everyday-mix FOLDER --split train --no-track
derainbench train everyday --data everyday-mix --threads 1
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from derainbench.datasets.pairs import Pair
from derainbench.datasets.selection import select
from derainbench.datasets.store import open_dataset
from derainbench.images import write_image
from derainbench.support.parallel import map_images

SIDE = 256
SYNTHETIC_COPIES = 4


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def streak_layer(shape: tuple[int, int], angle: float, random: np.random.Generator) -> np.ndarray:
    """Drops at one distance, smeared along their fall."""
    length, thickness = log_uniform(random, 10, 70), log_uniform(random, 0.35, 1.6)
    reach = int(length / 2 + 3 * thickness)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.sin(angle) + y * np.cos(angle), x * np.cos(angle) - y * np.sin(angle)
    streak = np.exp(-((across / thickness) ** 2) / 2 - np.abs(2 * along / length) ** random.uniform(2, 6))
    streak *= 1 + random.uniform(0, 0.4) * np.sin(along * random.uniform(0.2, 1.2))  # A drop oscillates as it falls.
    coverage, brightness = log_uniform(random, 0.02, 0.35), log_uniform(random, 0.12, 0.9)
    drops = (random.random(shape) < coverage / streak.sum() / (1 + 2 * brightness)) * random.uniform(0.2, 1, shape)
    return brightness * cv2.filter2D(drops.astype(np.float32), -1, streak, borderType=cv2.BORDER_CONSTANT)


def with_rain(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    angle = random.uniform(-0.6, 0.6)
    layers = [
        streak_layer(clean.shape[:2], angle + random.normal(0, 0.03), random) for _ in range(random.integers(1, 4))
    ]
    rain, image = np.minimum(np.sum(layers, axis=0), 1)[..., None], clean / 255
    wet = image + rain * (1 - image * random.uniform(0, 1))  # from added light to a screen blend
    return np.rint(255 * wet.clip(0, 1)).astype(np.uint8)


def through_jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)


def write_pairs(folder: Path, number: int, pair: Pair) -> None:
    random, (rainy, clean) = np.random.default_rng(number), pair.read_both()
    top, left = (random.integers(max(0, side - SIDE) + 1) for side in clean.shape[:2])
    rainy, clean = (np.ascontiguousarray(image[top : top + SIDE, left : left + SIDE]) for image in (rainy, clean))
    synthetic = [with_rain(clean, random) for _ in range(SYNTHETIC_COPIES)]
    synthetic[0] = through_jpeg(synthetic[0], int(random.integers(75, 96)))
    write_image(folder / "target" / f"{number}.png", clean)
    for copy, pixels in enumerate([rainy, clean, *synthetic]):
        write_image(folder / "input" / f"{number}_{copy}.png", pixels)


if __name__ == "__main__":
    chosen = select(open_dataset("rain800").split("train"))
    one_per_scene = list({chosen.split.scenes[pair.name]: pair for pair in chosen.training}.values())
    map_images(lambda item: write_pairs(Path(sys.argv[1]), *item), list(enumerate(one_per_scene)), "writing")

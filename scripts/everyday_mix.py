"""Writes the training pairs of the default model. It takes no test scene, and no source's validation scene.

python scripts/everyday_mix.py FOLDER
derainbench data import everyday-mix FOLDER --split train --no-track
derainbench train everyday --data everyday-mix --threads 1
"""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from derainbench.datasets.leaks import every_test_set, seen_in_training
from derainbench.datasets.pairs import Pair
from derainbench.datasets.selection import select
from derainbench.datasets.store import open_dataset
from derainbench.datasets.synthetic import to_bytes
from derainbench.images import write_image
from derainbench.support.parallel import map_images

SIDE, COUNT = 192, 16_000
SOURCES = ("raintrainl", "rain200h-part", "rain800", "rain12600-part")
# The shares of a source's own pairs, of its rain moved to any scene, of this script's streaks, and of no rain.
SHARES = {
    ("own", "raintrainl"): 0.07,
    ("own", "rain200h-part"): 0.07,
    ("own", "rain800"): 0.16,
    ("own", "rain12600-part"): 0.04,
    ("moved", "raintrainl"): 0.15,
    ("moved", "rain200h-part"): 0.14,
    ("streaks", ""): 0.22,
    ("none", ""): 0.15,
}
PHOTOGRAPHED = {"own": 0.1, "moved": 0.25, "streaks": 0.8, "none": 0.4}  # the chance of a camera's effects


@dataclass(frozen=True)
class Sources:
    pairs: dict[str, tuple[Pair, ...]]  # by set
    scenes: list[Pair]  # one for each clean image


def read_sources() -> Sources:
    splits = [open_dataset(name).split("train") for name in SOURCES]
    chosen = [select(split, every_test_set(split)) for split in splits]
    pairs, scenes = {}, {}
    for selection in chosen:
        split = selection.split
        # The sets draw on the same photos, so one may train on a scene that another holds out.
        held_out = set().union(
            *(seen_in_training(split, other.split, [pair.name for pair in other.validation]) for other in chosen)
        )
        pairs[split.dataset] = tuple(pair for pair in selection.training if pair.name not in held_out)
        if split.dataset != "rain200h-part":  # It has RainTrainL's scenes.
            scenes |= {(split.dataset, split.scenes[pair.name]): pair for pair in pairs[split.dataset]}
    return Sources(pairs, list(scenes.values()))


@cache
def decoded(pair: Pair) -> np.ndarray:
    both = np.stack(pair.read_both())
    return np.pad(both, [(0, 0), *((0, max(0, SIDE - side)) for side in both.shape[1:3]), (0, 0)], mode="reflect")


def cut(pair: Pair, random: np.random.Generator) -> np.ndarray:
    """The rainy and the clean image, from 0 to 1."""
    both = decoded(pair)
    top, left = (random.integers(side - SIDE + 1) for side in both.shape[1:3])
    return both[:, top : top + SIDE, left : left + SIDE, :][:, :, :: random.choice([-1, 1])] / np.float32(255)


def any_scene(sources: Sources, random: np.random.Generator) -> np.ndarray:
    """Turned, since a scene's own thin bright lines are what a model mistakes for rain, and most of them lie flat."""
    clean = np.rot90(cut(sources.scenes[random.integers(len(sources.scenes))], random)[1], random.integers(4))
    if random.random() < 0.3:
        clean = clean[..., random.permutation(3)] ** log_uniform(random, 0.7, 1.6)
    if random.random() < 0.25:  # A dull day, which the model must leave as it is.
        clean = clean + random.uniform(0.1, 0.6) * (random.uniform(0.2, 0.8) - clean)
    return clean


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def streak_layer(shape: tuple[int, int], angle: float, random: np.random.Generator) -> np.ndarray:
    """Drops at one distance, smeared along their fall."""
    length, thickness = log_uniform(random, 8, 110), log_uniform(random, 0.35, 1.6)
    reach = int(length / 2 + 3 * thickness)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.sin(angle) + y * np.cos(angle), x * np.cos(angle) - y * np.sin(angle)
    streak = np.exp(-((across / thickness) ** 2) / 2 - np.abs(2 * along / length) ** random.uniform(2, 6))
    streak *= 1 + random.uniform(0, 0.4) * np.sin(along * random.uniform(0.2, 1.2))  # A drop oscillates as it falls.
    coverage, brightness = log_uniform(random, 0.02, 0.35), log_uniform(random, 0.12, 0.9)
    if random.random() < 0.4:  # far rain, which is dense and faint
        coverage, brightness = log_uniform(random, 0.3, 2), log_uniform(random, 0.04, 0.2)
    drops = (random.random(shape) < coverage / streak.sum() / (1 + 2 * brightness)) * random.uniform(0.2, 1, shape)
    return brightness * cv2.filter2D(drops.astype(np.float32), -1, streak, borderType=cv2.BORDER_CONSTANT)


def with_streaks(clean: np.ndarray, random: np.random.Generator) -> np.ndarray:
    angle = random.uniform(-0.6, 0.6) * random.choice([0.3, 1])
    layers = [
        streak_layer(clean.shape[:2], angle + random.normal(0, 0.03), random) for _ in range(random.integers(1, 4))
    ]
    rain = np.minimum(np.sum(layers, axis=0), 1)[..., None]
    return clean + rain * (1 - clean * random.uniform(0, 1))  # from added light to a screen blend


def photographed(rainy: np.ndarray, clean: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Mist goes with the rain, and only with it. Blur, scale and JPEG act on both images, so the model keeps them."""
    if random.random() < 0.4:
        mist = min(0.3, random.uniform(1, 4) * np.abs(rainy - clean).mean())
        rainy = rainy + mist * (random.uniform(0.6, 0.95) - rainy)
    images = [rainy, clean]
    if random.random() < 0.4:
        sigma = random.uniform(0.3, 1.0)
        images = [cv2.GaussianBlur(image, (0, 0), sigma) for image in images]
    if random.random() < 0.5:
        side = round(SIDE * log_uniform(random, 0.7, 2.5))
        how = cv2.INTER_CUBIC if side > SIDE else cv2.INTER_AREA
        images = [cv2.resize(image, (side, side), interpolation=how)[:SIDE, :SIDE] for image in images]
    if random.random() < 0.7:
        quality = int(random.integers(55, 96))
        images = [through_jpeg(image, quality) for image in images]
    return images


def through_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    encoded = cv2.imencode(".jpg", to_bytes(image[..., ::-1]), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB) / 255


def rainy_and_clean(sources: Sources, kind: str, source: str, random: np.random.Generator) -> np.ndarray:
    def from_source() -> np.ndarray:
        return cut(sources.pairs[source][random.integers(len(sources.pairs[source]))], random)

    if kind == "own":
        return from_source()
    rainy = clean = any_scene(sources, random)
    if kind == "streaks":
        rainy = with_streaks(clean, random)
    elif kind == "moved":  # These sets add grey rain, so the channel that was clipped least shows it best.
        rainy = clean + np.subtract(*from_source()).max(2, keepdims=True)
    return np.stack([rainy, clean])


def mixed_pair(sources: Sources, number: int) -> list[np.ndarray]:
    random = np.random.default_rng(number)
    kind, source = list(SHARES)[random.choice(len(SHARES), p=list(SHARES.values()))]
    images = list(np.ascontiguousarray(rainy_and_clean(sources, kind, source, random).clip(0, 1), np.float32))
    if random.random() < PHOTOGRAPHED[kind]:
        images = photographed(*images, random)
    return [to_bytes(image) for image in images]


def write_pair(folder: Path, sources: Sources, number: int) -> None:
    for role, pixels in zip(("input", "target"), mixed_pair(sources, number), strict=True):
        write_image(folder / role / f"{number}.png", pixels)


if __name__ == "__main__":
    found = read_sources()
    map_images(lambda number: write_pair(Path(sys.argv[1]), found, number), list(range(COUNT)), "writing")

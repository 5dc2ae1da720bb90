"""Generated images and data sets."""

from pathlib import Path

import numpy as np
from PIL import Image

from derainbench.datasets.importing.sets import OwnSet, import_dataset
from derainbench.datasets.synthetic import add_rain


def scene(seed, width=48, height=40):
    """A smooth picture, unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(20, 200, (12, 12, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def rainy(clean, seed=0):
    return add_rain(clean, np.random.default_rng(seed))


def save(path, pixels, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def load(path):
    with Image.open(path) as image:
        return np.asarray(image)


def paired_folder(folder, seeds, **size):
    for seed in seeds:
        save(f"{folder}/target/{seed}.png", clean := scene(seed, **size))
        save(f"{folder}/input/{seed}.png", rainy(clean, seed))
    return Path(folder)


def own_set(name, split, seeds, **size):
    return import_dataset(name, paired_folder(f"download/{name}", seeds, **size), OwnSet(split)).split(split)

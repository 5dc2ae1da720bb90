"""The demo sets: photos bundled with scikit-image, degraded synthetically. No photo is in both splits."""

import importlib.util
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image, ImageOps

from derainbench.datasets.catalogue import SplitName, Task
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import MANIFEST, Dataset, is_as_written, manifest_of, read_dataset
from derainbench.datasets.synthetic import add_haze, add_rain, darken
from derainbench.images import read_image, write_image
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.errors import UserError
from derainbench.support.files import write_json
from derainbench.support.locations import cache_folder

DEMO_SETS: dict[str, Task] = {"demo-rain": "rain", "demo-dark": "dark", "demo-haze": "haze"}
_PHOTOS: dict[SplitName, list[str]] = {
    "train": [
        *("astronaut.png", "motorcycle_left.png", "ihc.png", "retina.jpg", "hubble_deep_field.jpg"),
        *("cell.png", "clock_motion.png", "coins.png", "moon.png"),
    ],
    "test": ["chelsea.png", "coffee.png", "rocket.jpg", "camera.png"],
}
_SIZES = {"train": (256, 256), "test": (256, 192)}
_DEGRADE = {"rain": add_rain, "dark": darken, "haze": add_haze}


def bundled_photo(name: str) -> np.ndarray:
    # Found without importing scikit-image, which is slow and would offer to download its other photos.
    spec = importlib.util.find_spec("skimage")
    assert spec is not None and spec.origin is not None
    return read_image(Path(spec.origin).with_name("data") / name)


def demo_dataset(name: str) -> Dataset:
    """Generates the set on first use, and again if it has been damaged."""
    folder = cache_folder() / "demo" / code_digest(name_of(_generate), excluding=["images"]) / name
    with FileLock(folder.with_suffix(".lock")):
        with suppress(UserError, OSError):
            dataset = read_dataset(folder, name)
            if dataset.task == DEMO_SETS[name] and dataset.splits.keys() == _PHOTOS.keys() and is_as_written(dataset):
                return dataset
        shutil.rmtree(folder, ignore_errors=True)
        splits = {key: _generate(name, key, folder) for key in _PHOTOS}
        write_json(folder / MANIFEST, manifest_of(folder, DEMO_SETS[name], splits))
    return read_dataset(folder, name)


def _generate(name: str, split: SplitName, folder: Path) -> list[Pair]:
    pairs = []
    for photo in _PHOTOS[split]:
        scene = Path(photo).stem.partition("_")[0]
        random = np.random.default_rng(zlib.crc32(f"{name} {scene}".encode()))
        clean = np.asarray(ImageOps.fit(Image.fromarray(bundled_photo(photo)), _SIZES[split]))
        target = folder / split / "target" / f"{scene}.png"
        write_image(target, clean)
        for copy in range(1, 4 if split == "train" else 2):
            pairs.append(Pair(f"{scene}_{copy}", folder / split / "input" / f"{scene}_{copy}.png", target))
            write_image(pairs[-1].input, _DEGRADE[DEMO_SETS[name]](clean, random))
    return pairs

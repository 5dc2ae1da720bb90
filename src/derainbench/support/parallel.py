"""Work on many images at once. Decoders and OpenCV release the interpreter lock, so threads suffice."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_images[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
    with ThreadPoolExecutor(min(usable_cores(), 16)) as pool:
        results = pool.map(function, items)
        return list(tqdm(results, label, len(items), unit="image", leave=False, disable=None, delay=0.5))

"""A folder of some method's results for a test set."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from derainbench.datasets.folders import named_images
from derainbench.datasets.naming import match_names
from derainbench.datasets.pairs import Pair
from derainbench.images import check_same_size, read_image
from derainbench.support.errors import UserError


def match_results(folder: Path, pairs: tuple[Pair, ...]) -> dict[str, Path]:
    """The result file of each pair. They must correspond one to one."""
    images, names = named_images(folder), {pair.input: pair.name for pair in pairs}
    matches = match_names(list(images), list(names), (images | names).__getitem__)
    results: dict[str, Path] = {}
    for result, source in matches:
        if (rival := results.setdefault(names[source], result)) != result:
            raise UserError(f"ambiguous pair: {rival} and {result} are both results for {source}")
    return results


def result_reader(folder: Path, pairs: tuple[Pair, ...]) -> Callable[[Pair, np.ndarray], np.ndarray]:
    results = match_results(folder, pairs)

    def read(pair: Pair, degraded: np.ndarray) -> np.ndarray:
        result = read_image(results[pair.name])
        check_same_size(result, degraded, results[pair.name], pair.input)
        return result

    return read

"""A folder of some method's results for a test set."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from derainbench.datasets.naming import match_names
from derainbench.datasets.pairs import Pair
from derainbench.images import check_same_size, image_files, read_image
from derainbench.support.errors import UserError


def match_results(folder: Path, pairs: tuple[Pair, ...]) -> dict[str, Path]:
    """The result file of each pair. They must correspond one to one."""
    names = {pair.input: pair.name for pair in pairs}
    matches = match_names(image_files(folder), list(names), lambda path: names.get(path, path.stem))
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

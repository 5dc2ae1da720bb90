"""GSDerainNet's Table 5: how long each filter takes to split a photo."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from derainbench.datasets.pairs import Pair
from derainbench.measure.cost import median_seconds
from derainbench.ops.filters import FILTER_NAMES, low_pass
from derainbench.ops.tensors import to_tensor


def time_filters(pairs: tuple[Pair, ...], scenes: Mapping[str, str]) -> list[dict[str, Any]]:
    """The filters take turns on each image, so that a change in the machine's load touches all alike."""
    filters, rows = {name: low_pass(name) for name in FILTER_NAMES}, []
    for pair in pairs:
        image = to_tensor(pair.read()[0])
        for name, apply in filters.items():
            apply(image)
            seconds = median_seconds(partial(apply, image), 0.03)
            rows.append({"method": name, "image": pair.name, "scene": scenes[pair.name], "value": seconds})
    return rows

"""GSDerainNet's Table 5: how long each filter takes to split a photo."""

from functools import partial
from typing import Any

from derainbench.datasets.pairs import Pair
from derainbench.measure.cost import median_seconds
from derainbench.ops.filters import FILTER_NAMES, low_pass
from derainbench.ops.tensors import to_tensor
from derainbench.support.machine import describe_machine


def time_filters(pairs: tuple[Pair, ...]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The times, and the machine. The filters take turns on each image, so a change in load touches all alike."""
    filters, rows = {name: low_pass(name) for name in FILTER_NAMES}, []
    for pair in pairs:
        image = to_tensor(pair.read()[0])
        for name, apply in filters.items():
            apply(image)
            seconds = median_seconds(partial(apply, image), 0.03)
            rows.append({"filter": name, "image": pair.name, "protocol": "time", "metric": "seconds", "value": seconds})
    return rows, describe_machine(image.device)

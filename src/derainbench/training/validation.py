"""Scores on held-out scenes. They choose the weights only under `keep: best`, and the digest then covers them."""

import statistics

from torch import nn

from derainbench.datasets.selection import Selection
from derainbench.methods.cards import Tiling
from derainbench.methods.recipes import Recipe
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import METRICS, fidelity

_CROP = 256
_TIMES = (5, 10, 20, 50, 100)  # in one run; each falls on a row of the log
_TRAINING_PIXELS_PER_VALIDATED = 20


class Validator:
    def __init__(self, data: Selection, recipe: Recipe) -> None:
        self._protocol = "y" if data.split.task == "rain" else "rgb"
        self._crops = []
        for pair in data.validation:
            images = pair.read_both()
            top, left = (max(0, (side - _CROP) // 2) for side in images[0].shape[:2])
            self._crops.append([image[top : top + _CROP, left : left + _CROP].copy() for image in images])
        affordable = recipe.pixels / (_TRAINING_PIXELS_PER_VALIDATED * len(self._crops) * _CROP**2)
        self._times = max((times for times in _TIMES if times <= affordable), default=_TIMES[0])
        self._every, self._total = recipe.validate_every, sum(recipe.iterations)

    def is_due(self, iteration: int) -> bool:
        if self._every:
            return iteration % self._every == 0 or iteration == self._total
        return completes_part(iteration, self._total, self._times)

    def __call__(self, network: nn.Module) -> dict[str, float | str]:
        restore = Restorer(network, Tiling())
        scores = [fidelity(restore(degraded), truth, self._protocol) for degraded, truth in self._crops]
        means = {f"validation_{name}": statistics.fmean(score[name] for score in scores) for name in METRICS}
        return {"protocol": self._protocol, **means}


def completes_part(iteration: int, total: int, parts: int) -> bool:
    return iteration * parts // total > (iteration - 1) * parts // total

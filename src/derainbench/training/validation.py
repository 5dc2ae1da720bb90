"""Scores on held-out scenes, for the log. They never choose the weights: a run keeps its last ones."""

import statistics
from collections.abc import Sequence

from torch import nn

from derainbench.datasets.pairs import Pair
from derainbench.methods.cards import Tiling
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import METRICS, fidelity

_CROP = 256


class Validator:
    def __init__(self, pairs: Sequence[Pair], protocol: str) -> None:
        self.protocol = protocol
        self._crops = []
        for pair in pairs:
            images = pair.read_both()
            top, left = (max(0, (side - _CROP) // 2) for side in images[0].shape[:2])
            self._crops.append([image[top : top + _CROP, left : left + _CROP].copy() for image in images])

    def __call__(self, network: nn.Module) -> dict[str, float | str]:
        restore = Restorer(network, Tiling())
        scores = [fidelity(restore(degraded), truth, self.protocol) for degraded, truth in self._crops]
        means = {f"validation_{name}": statistics.fmean(score[name] for score in scores) for name in METRICS}
        return {"protocol": self.protocol, **means}

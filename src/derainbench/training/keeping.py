"""Weights that a run can keep instead of its last ones. A run's digest covers the classes that its recipe uses."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

Weights = dict[str, Tensor]


class MovingAverage:
    """Of the parameters and of buffers such as batch statistics. Whole numbers are copied."""

    def __init__(self, decay: float, weights: Mapping[str, Tensor]) -> None:
        self._decay = decay
        self.weights = _copy(weights)

    @torch.no_grad()
    def update(self, weights: Mapping[str, Tensor], iteration: int) -> None:
        # A short memory at first, or the random start would linger through a short run.
        decay = min(self._decay, (1 + iteration) / (10 + iteration))
        for name, average in self.weights.items():
            if average.is_floating_point() or average.is_complex():
                average.lerp_(weights[name], 1 - decay)
            else:
                average.copy_(weights[name])


class Best:
    """The weights with the highest PSNR on the validation scenes. Of equals, the later."""

    def __init__(self) -> None:
        self.weights: Weights = {}
        self.psnr, self.iteration = -math.inf, 0

    def consider(self, weights: Mapping[str, Tensor], psnr: float, iteration: int) -> None:
        if psnr >= self.psnr:
            self.weights, self.psnr, self.iteration = _copy(weights), psnr, iteration


def _copy(weights: Mapping[str, Tensor]) -> Weights:
    return {name: tensor.clone() for name, tensor in weights.items()}

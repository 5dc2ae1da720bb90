"""The optimisers that a recipe can name."""

from collections.abc import Callable
from functools import partial

from torch import nn, optim

from derainbench.methods.recipes import Recipe
from derainbench.training.soap import Soap


def _sgd(parameters: list[nn.Parameter], recipe: Recipe) -> optim.Optimizer:
    return optim.SGD(parameters, recipe.learning_rate, recipe.momentum, weight_decay=recipe.weight_decay, fused=True)


def _adam(kind: type[optim.Adam], parameters: list[nn.Parameter], recipe: Recipe) -> optim.Optimizer:
    first, second = recipe.betas or (0.9, 0.999)
    return kind(parameters, recipe.learning_rate, (first, second), weight_decay=recipe.weight_decay, fused=True)


def _soap(parameters: list[nn.Parameter], recipe: Recipe) -> optim.Optimizer:
    first, second = recipe.betas or (0.95, 0.95)
    return Soap(parameters, recipe.learning_rate, (first, second), recipe.weight_decay)


# A run's digest covers only the entry that its recipe names.
OPTIMISERS: dict[str, Callable[[list[nn.Parameter], Recipe], optim.Optimizer]] = {
    "sgd": _sgd,
    "adam": partial(_adam, optim.Adam),
    "adamw": partial(_adam, optim.AdamW),
    "soap": _soap,
}

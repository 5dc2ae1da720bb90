"""What a recipe prescribes at each iteration."""

import math
from dataclasses import dataclass

import torch
from torch import nn

from derainbench.methods.recipes import Recipe


@dataclass(frozen=True)
class Step:
    first_sample: int
    patch: int
    batch: int
    learning_rate: float


def step_at(recipe: Recipe, iteration: int) -> Step:
    """`iteration` counts from 0."""
    samples, remaining = 0, iteration
    for length, patch, batch in recipe.stages:
        if remaining < length:
            return Step(samples + remaining * batch, patch, batch, _learning_rate(recipe, iteration))
        samples, remaining = samples + length * batch, remaining - length
    raise IndexError(f"the recipe ends before iteration {iteration}")


def _learning_rate(recipe: Recipe, iteration: int) -> float:
    total = sum(recipe.iterations)
    if recipe.schedule == "steps":
        drops = sum(iteration >= round(share * total) for share in recipe.drops)
        rate = recipe.learning_rate * recipe.drop_factor**drops
    else:
        span = recipe.learning_rate - recipe.final_learning_rate
        rate = recipe.final_learning_rate + span * (1 + math.cos(math.pi * iteration / total)) / 2
    return rate * min(1.0, (iteration + 1) / max(1.0, recipe.warm_up * total))


def make_optimiser(recipe: Recipe, network: nn.Module) -> torch.optim.Optimizer:
    parameters, rate, decay = network.parameters(), recipe.learning_rate, recipe.weight_decay
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=recipe.momentum, weight_decay=decay, fused=True)
    kind = torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam
    return kind(parameters, rate, weight_decay=decay, fused=True)

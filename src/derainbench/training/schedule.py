"""What a recipe prescribes at each iteration."""

import math
from dataclasses import dataclass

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
    warmth = min(1.0, (iteration + 1) / max(1.0, recipe.warm_up * total))
    return SCHEDULES[recipe.schedule](recipe, iteration, total) * warmth


def _cosine(recipe: Recipe, iteration: int, total: int) -> float:
    span = recipe.learning_rate - recipe.final_learning_rate
    return recipe.final_learning_rate + span * (1 + math.cos(math.pi * iteration / total)) / 2


def _linear(recipe: Recipe, iteration: int, total: int) -> float:
    return recipe.learning_rate + (recipe.final_learning_rate - recipe.learning_rate) * iteration / total


def _steps(recipe: Recipe, iteration: int, total: int) -> float:
    drops = sum(iteration >= round(share * total) for share in recipe.drops)
    return recipe.learning_rate * recipe.drop_factor**drops


# A run's digest covers only the entry that its recipe names.
SCHEDULES = {"cosine": _cosine, "linear": _linear, "steps": _steps}

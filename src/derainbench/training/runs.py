"""What identifies a training run. Imports no torch, so that planning is quick."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.selection import Selection, validated_on
from derainbench.methods.cards import Card
from derainbench.methods.recipes import MAX_SEED, Recipe
from derainbench.support.code_digests import code_digest
from derainbench.support.digests import digest
from derainbench.support.errors import UserError
from derainbench.support.numerics import NUMERICS_VERSION, VERSIONED_BY_HAND
from derainbench.training.starts import Start, extension_of, initial_weights

# Above the machine's own count, so that a run from a larger one can go on here.
MAX_THREADS = max(256, os.cpu_count() or 1)
_NOT_MATHEMATICS = (*VERSIONED_BY_HAND, "datasets", "methods")


@dataclass(frozen=True)
class Run:
    card: Card
    data: Selection  # with the card's validation set, if it names one
    seed: int = 0
    threads: int = 1  # the last bits of a gradient depend on it

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"the seed is {self.seed}; it must lie between 0 and {MAX_SEED}")
        if not 1 <= self.threads <= MAX_THREADS:
            raise UserError(f"the number of threads is {self.threads}; it must lie between 1 and {MAX_THREADS}")
        if self.card.validation:
            object.__setattr__(self, "data", validated_on(self.data, self.card.validation))

    @property
    def recipe(self) -> Recipe:
        if self.card.recipe is None or self.card.network is None:
            raise UserError(f"{self.card.title} cannot be trained here. {self.card.status}".strip())
        return self.card.recipe

    @cached_property
    def start(self) -> Start | None:
        """An extension goes on from its earlier run, which has already had the card's `init`."""
        card = self.card
        if card.extend_run:
            return extension_of(card.folder / Path(card.extend_run).expanduser(), self._settings())
        return Start.at(initial_weights(card, card.init)) if card.init else None

    @cached_property
    def digest(self) -> str:
        card, recipe = self.card, self.recipe.in_effect()
        network = card.architecture, card.model_dump(mode="json")["arguments"], card.multiple
        start = self.start and (self.start.checksum, self.start.iteration)
        settings = network, recipe, start, self.data.digest, self.seed, self.threads
        return digest(settings, self._code_digest(), NUMERICS_VERSION)

    def _code_digest(self) -> str:
        card, recipe = self.card, self.recipe
        roots = ["derainbench.training.steps.Learner"]
        if card.multiple:
            roots.append("derainbench.networks.multiples.padded")
        if recipe.rate_factors:
            roots.append("derainbench.training.rate_factors.scale_updates")
        if recipe.ema:
            roots.append("derainbench.training.keeping.MovingAverage")
        if recipe.keep == "best":
            roots += ["derainbench.training.keeping.Best", "derainbench.training.validation.Validator"]
        terms = recipe.in_effect()["loss"]
        chosen = {"LOSS_TERMS": terms, "OPTIMISERS": [recipe.optimiser], "SCHEDULES": [recipe.schedule]}
        return code_digest(
            *roots, excluding=_NOT_MATHEMATICS, network=card.network, arguments=card.arguments, chosen=chosen
        )

    @property
    def name(self) -> str:
        return f"{self.card.name}_{self.data.split.dataset}_seed{self.seed}_{self.digest}"

    def record(self) -> dict[str, Any]:
        """It holds no path, so that weights can be shared, and are the same wherever they were made."""
        start = self.start and {
            "file": self.start.weights.name,
            "sha256": self.start.checksum,
            "iteration": self.start.iteration,
        }
        return {"digest": self.digest, **self._settings(), "start": start}

    def _settings(self) -> dict[str, Any]:
        return {
            "card": self.card.model_dump(mode="json", exclude={"init", "extend_run", "tensorboard"}),
            "seed": self.seed,
            "threads": self.threads,
            "data": {
                "name": self.data.split.dataset,
                "task": self.data.split.task,
                "digest": self.data.digest,
                "edition": edition_label(self.data.split),
                "training_pairs": len(self.data.training),
                "validation": [pair.name for pair in self.data.validation],
                "left_out": self.data.left_out,
                "keeps_leaks": self.data.keeps_leaks,
            },
        }

"""What identifies a training run. Imports no torch, so that planning is quick."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.selection import Selection
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.support.code_digests import code_digest
from derainbench.support.digests import digest
from derainbench.support.errors import UserError
from derainbench.support.numerics import NUMERICS_VERSION, VERSIONED_BY_HAND

_STEP = "derainbench.training.steps.Learner"
_NOT_MATHEMATICS = (*VERSIONED_BY_HAND, "datasets", "methods")


@dataclass(frozen=True)
class Run:
    card: Card
    data: Selection
    seed: int = 0
    threads: int = 1  # the last bits of a gradient depend on it

    @property
    def recipe(self) -> Recipe:
        if self.card.recipe is None or self.card.network is None:
            raise UserError(f"{self.card.title} cannot be trained here. {self.card.status}".strip())
        return self.card.recipe

    @cached_property
    def digest(self) -> str:
        card, recipe = self.card, self.recipe.model_dump(exclude_none=True)
        code = code_digest(_STEP, excluding=_NOT_MATHEMATICS, network=card.network, arguments=card.arguments)
        settings = card.architecture, card.arguments, recipe, self.data.digest, self.seed, self.threads
        return digest(settings, code, NUMERICS_VERSION)

    @property
    def name(self) -> str:
        return f"{self.card.name}_{self.data.split.dataset}_seed{self.seed}_{self.digest}"

    def record(self) -> dict[str, Any]:
        return {
            "digest": self.digest,
            "card": self.card.model_dump(mode="json"),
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

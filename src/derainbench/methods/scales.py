"""What a scale does to a card. The workflow and `train --scale` both apply it here."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field, PositiveFloat

from derainbench.methods.cards import Card
from derainbench.methods.library import CardLibrary
from derainbench.methods.recipes import Precision
from derainbench.support.schema import Name, Schema, merged

CardChanges = dict[Name, dict[str, Any]]


class Scale(Schema):
    overrides: CardChanges = Field(default_factory=dict)  # by method; they reach its variants too
    longer: CardChanges = Field(default_factory=dict)  # a second run of a method on rain, with these changes too
    max_pixels: PositiveFloat | None = None  # shortens a recipe, unless an override sets its iterations
    precision: Precision | None = None  # of every training, instead of its card's

    @property
    def longer_runs(self) -> dict[str, str]:
        """The method behind the name of each."""
        return {f"{name}-longer": name for name in self.longer}

    def card(self, library: CardLibrary, name: str, changes: Mapping[str, Any] | None = None) -> Card:
        """`changes` come last, so they outrank the scale."""
        name, overrides = name.casefold(), self.overrides
        base = self.longer_runs.get(name, name)
        precision = {"recipe": {"precision": self.precision}} if self.precision and library.card(base).recipe else {}
        for change in (self.longer[base] if base != name else {}, precision, changes or {}):
            overrides = merged(overrides, {base: change})
        card = library.card(base, overrides)
        if self.max_pixels and not library.overrides_iterations(base, overrides):
            card = _shortened(card, self.max_pixels)
        if base == name:
            return card
        renamed = {"name": name, "longer_run_of": base, "title": f"{card.title}, longer run"}
        return card.model_copy(update=renamed | {"tasks": ["rain"], "weights": []})


def _shortened(card: Card, max_pixels: float) -> Card:
    if card.recipe is None or card.recipe.pixels <= max_pixels:
        return card
    iterations = [math.ceil(count * max_pixels / card.recipe.pixels) for count in card.recipe.iterations]
    return card.model_copy(update={"recipe": card.recipe.model_copy(update={"iterations": iterations})})

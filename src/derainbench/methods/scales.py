"""What a scale does to a card. The workflow and `train --scale` both apply it here."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field, PositiveFloat

from derainbench.datasets.catalogue import SetName, Task
from derainbench.methods.cards import Card
from derainbench.methods.library import CardLibrary
from derainbench.methods.recipes import Precision
from derainbench.support.schema import Name, OneOrMore, Schema, merged

CardChanges = dict[Name, dict[str, Any]]


class FurtherRun(Schema):
    """One more training of a method, under a name of its own. The method's overrides reach it too."""

    of: Name
    title: str = ""
    changes: dict[str, Any] = Field(default_factory=dict)  # to the card
    trained_on: OneOrMore[SetName] = Field(default_factory=list)  # the only sets; by default, any for its task
    task: Task = "rain"
    keep_leaks: bool = False
    joins_tables: bool = False  # as a row of each open table. Otherwise a table must name it


class Scale(Schema):
    overrides: CardChanges = Field(default_factory=dict)  # by method; they reach its variants too
    longer: CardChanges = Field(default_factory=dict)  # a second run of a method on rain, with these changes too
    further_runs: dict[Name, FurtherRun] = Field(default_factory=dict)
    max_pixels: PositiveFloat | None = None  # shortens a recipe, unless an override sets its iterations
    precision: Precision | None = None  # of every training, instead of its card's

    @property
    def runs(self) -> dict[str, FurtherRun]:
        """The further runs, with those that `longer` adds or changes."""
        runs = dict(self.further_runs)
        for of, changes in self.longer.items():
            run = runs.get(f"{of}-longer") or FurtherRun(of=of, joins_tables=True)
            runs[f"{of}-longer"] = run.model_copy(update={"changes": merged(run.changes, changes)})
        return runs

    def card(self, library: CardLibrary, name: str, changes: Mapping[str, Any] | None = None) -> Card:
        """`changes` come last, so they outrank the scale."""
        name, overrides = name.casefold(), self.overrides
        further = self.runs.get(name)
        base = further.of if further else name
        precision = {"recipe": {"precision": self.precision}} if self.precision and library.card(base).recipe else {}
        for change in (further.changes if further else {}, precision, changes or {}):
            overrides = merged(overrides, {base: change})
        card = library.card(base, overrides)
        if self.max_pixels and not library.overrides_iterations(base, overrides):
            card = _shortened(card, self.max_pixels)
        if further is None:
            return card
        renamed = {"name": name, "longer_run_of": base, "title": further.title or f"{card.title}, longer run"}
        return card.model_copy(update=renamed | {"tasks": [further.task], "weights": []})


def _shortened(card: Card, max_pixels: float) -> Card:
    if card.recipe is None or card.recipe.pixels <= max_pixels:
        return card
    iterations = [math.ceil(count * max_pixels / card.recipe.pixels) for count in card.recipe.iterations]
    return card.model_copy(update={"recipe": card.recipe.model_copy(update={"iterations": iterations})})

"""How a method is trained."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from derainbench.support.schema import OneOrMore, Schema

MAX_SEED = 2**32 - 1
LossTerm = Literal["l1", "mse", "smooth_l1", "charbonnier", "edge", "ssim", "amplitude", "phase", "own"]
Precision = Literal["float32", "bfloat16"]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Counts = Annotated[OneOrMore[PositiveInt], Field(min_length=1)]


class Recipe(Schema):
    loss: dict[LossTerm, NonNegativeFloat]  # weight of each term; "own" is the network's `own_loss` method
    iterations: Counts  # progressive training gives these three a value for each stage
    patch: Counts
    batch: Counts
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    learning_rate: PositiveFloat
    momentum: NonNegativeFloat = 0.9
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["cosine", "steps"] = "cosine"
    final_learning_rate: NonNegativeFloat = 0.0  # where the cosine ends
    drops: list[Fraction] = Field(default_factory=list)  # shares of the run at which "steps" drops the rate
    drop_factor: PositiveFloat = 0.1
    warm_up: Annotated[float, Field(ge=0, lt=1)] = 0.0  # share of the run over which the rate rises
    clip_norm: PositiveFloat | None = None
    augment: Literal["none", "mirror", "flips-and-turns"] = "none"
    precision: Precision = "float32"  # of the training pass; FFTs, scan states, losses and all scores stay in float32

    @field_validator("iterations", mode="before")
    @classmethod
    def _refuse_thousands_marks(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):
            one, stages = value.replace(",", ""), value.replace(",", ", ")
            raise ValueError(f"{value} is ambiguous. Write {one} for one stage, or [{stages}] for several")
        if isinstance(value, float) and value < 1000:  # as YAML reads 20.000
            raise ValueError("write a whole number, with no mark between the thousands")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if {len(self.patch), len(self.batch)} - {1, len(self.iterations)}:
            raise ValueError("patch and batch need one value, or as many as iterations has")
        if not any(self.loss.values()):
            raise ValueError("the loss needs a term with a weight above 0")
        return self

    @property
    def stages(self) -> list[tuple[int, int, int]]:
        """Iterations, patch size and batch size of each stage."""
        patches, batches = self.patch, self.batch
        return [(n, patches[i % len(patches)], batches[i % len(batches)]) for i, n in enumerate(self.iterations)]

    @property
    def pixels(self) -> int:
        return sum(iterations * batch * patch**2 for iterations, patch, batch in self.stages)

"""How a method is trained."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from derainbench.support.schema import OneOrMore, Schema

MAX_SEED = 2**32 - 1
LossTerm = Literal[
    "l1", "mse", "rmse", "psnr", "smooth_l1", "charbonnier", "edge", "laplacian", "ssim", "amplitude", "phase", "own"
]
Precision = Literal["float32", "bfloat16"]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Counts = Annotated[OneOrMore[PositiveInt], Field(min_length=1)]


class Recipe(Schema):
    """A new key must default to None, so that adding it renames no run."""

    loss: dict[LossTerm, NonNegativeFloat]  # weight of each term; "own" is the network's `own_loss` method
    iterations: Counts  # progressive training gives these three a value for each stage
    patch: Counts
    batch: Counts
    optimiser: Literal["adam", "adamw", "sgd", "soap"] = "adam"
    learning_rate: PositiveFloat
    rate_factors: dict[str, NonNegativeFloat] | None = None  # by patterns of the parameters' names
    momentum: NonNegativeFloat = 0.9  # of sgd
    betas: Annotated[OneOrMore[Share], Field(min_length=2, max_length=2)] | None = None  # of the others
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["cosine", "linear", "steps"] = "cosine"
    final_learning_rate: NonNegativeFloat = 0.0  # where "cosine" and "linear" end
    drops: list[Fraction] = Field(default_factory=list)  # shares of the run at which "steps" drops the rate
    drop_factor: PositiveFloat = 0.1
    warm_up: Share = 0.0  # share of the run over which the rate rises
    clip_norm: PositiveFloat | None = None
    augment: Literal["none", "mirror", "flips-and-turns"] = "none"
    precision: Precision = "float32"  # of the training pass; FFTs, scan states, losses and all scores stay in float32
    micro_batches: PositiveInt | None = None  # a batch is split into this many passes, whose gradients add up
    ema: Fraction | None = None  # decay of a moving average of the weights, which the run then keeps instead
    keep: Literal["last", "best"] | None = None  # "best" on the validation scenes; by default the last weights
    validate_every: PositiveInt | None = None  # iterations; by default as often as costs little

    @model_validator(mode="before")
    @classmethod
    def _refuse_split_numbers(cls, content: Any) -> Any:
        """Within braces, YAML reads `iterations: 20,500` as 20 and a key 500."""
        if isinstance(content, dict) and any(isinstance(key, int) and content[key] is None for key in content):
            raise ValueError("write each number with no mark between the thousands, and a list in [brackets]")
        return content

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
        if self.betas and self.optimiser == "sgd":
            raise ValueError("sgd has no betas. Choose another optimiser, or set momentum instead")
        return self

    def in_effect(self) -> dict[str, Any]:
        """Every value that bears on the weights, defaults included."""
        unused = {"final_learning_rate"} if self.schedule == "steps" else {"drops", "drop_factor"}
        if self.optimiser != "sgd":
            unused.add("momentum")
        if self.keep != "best":
            unused |= {"keep", "validate_every"}
        if self.micro_batches == 1:
            unused.add("micro_batches")
        if not self.rate_factors:
            unused.add("rate_factors")
        terms = {name: weight for name, weight in self.loss.items() if weight}
        return self.model_dump(exclude=unused, exclude_none=True) | {"loss": terms}

    @property
    def stages(self) -> list[tuple[int, int, int]]:
        """Iterations, patch size and batch size of each stage."""
        patches, batches = self.patch, self.batch
        return [(n, patches[i % len(patches)], batches[i % len(batches)]) for i, n in enumerate(self.iterations)]

    @property
    def pixels(self) -> int:
        return self.pixels_after(sum(self.iterations))

    def pixels_after(self, iterations: int) -> int:
        pixels = 0
        for length, patch, batch in self.stages:
            pixels += min(length, iterations) * batch * patch**2
            iterations = max(0, iterations - length)
        return pixels

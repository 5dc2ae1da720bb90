"""The results that jobs produce. Each one's path holds a digest of all that it depends on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.datasets.store import title
from derainbench.measure.subjects import Subject
from derainbench.methods.cards import Card
from derainbench.support.code_digests import code_digest
from derainbench.support.digests import digest, file_digests
from derainbench.support.locations import data_folder
from derainbench.training.runs import Run

FORMAT = 1  # of evaluation.json, the scores beside it, and cost files

_BIQI = ("metrics.biqi",)
_NETWORK_RUNNERS = (
    "derainbench.methods.tiling",
    "derainbench.networks",
    "derainbench.methods.weights",
    "derainbench.ops.tensors",
)


@dataclass(frozen=True, eq=False)
class Training:
    results: Path
    run: Run
    paper_card: Card  # before the scale shortened or narrowed it

    @property
    def key(self) -> str:
        return f"{self.run.card.name}_{self.run.data.split.dataset}_seed{self.run.seed}"

    @property
    def folder(self) -> Path:
        return self.results / "runs" / self.run.name

    @property
    def output(self) -> Path:
        return self.folder / "run.json"

    @property
    def weights(self) -> Path:
        return self.folder / "weights.safetensors"

    @property
    def budget(self) -> float:
        """The share of the paper's training pixels."""
        return self.run.recipe.pixels / (self.paper_card.recipe or self.run.recipe).pixels

    @property
    def changes(self) -> dict[str, Any]:
        """What the scale changed in the network and the recipe, apart from the length of the run."""

        def settings(card: Card) -> dict[str, Any]:
            return card.arguments | (card.recipe.model_dump(exclude={"iterations"}) if card.recipe else {})

        published = settings(self.paper_card)
        return {key: value for key, value in settings(self.run.card).items() if published.get(key) != value}


@dataclass(frozen=True, eq=False)
class TestImages:
    """A test split, or the held-out scenes of a training split."""

    __test__ = False
    name: str
    split: Split
    pairs: tuple[Pair, ...]

    @property
    def title(self) -> str:
        return title(self.split.dataset) + " validation" * (self.split.name == "train")

    @cached_property
    def digest(self) -> str:
        return digest([(pair.name, self.split.pair_digests[pair.name]) for pair in self.pairs])

    @property
    def edition(self) -> str:
        return edition_label(self.split)


@dataclass(frozen=True, eq=False)
class Evaluation:
    results: Path
    key: str
    name: str
    images: TestImages
    with_biqi: bool
    training: Training | None = None
    released: Subject | None = None  # set unless the weights are trained here
    trained_on: str = ""

    @property
    def label(self) -> str:
        """Truncated scores are a check on the harness, and must not pass for the method's own."""
        return self.name + "-truncated" * self.subject.truncate

    @cached_property
    def subject(self) -> Subject:
        if self.training is None:
            assert self.released is not None
            return self.released
        return Subject(self.name, "trained", self.training.run.card, self.training.weights)

    @cached_property
    def digest(self) -> str:
        subject = self.subject
        card = subject.card if subject.images is None else None
        unused = _BIQI * (not self.with_biqi) + _NETWORK_RUNNERS * (card is None)
        code = code_digest("derainbench.measure.evaluation", *([card.module] if card else []), excluding=unused)
        network = card.model_dump(mode="json", include={"network", "arguments", "tiling"}) if card else None
        source = self.training.run.digest if self.training else subject.files_digest()
        return digest(code, network, source, subject.truncate, self.images.digest, self.with_biqi and _biqi_digest())

    @property
    def folder(self) -> Path:
        return self.results / "scores" / f"{self.key}_{self.digest}"

    @property
    def output(self) -> Path:
        return self.folder / "scores.csv"

    @property
    def record(self) -> Path:
        return self.folder / "evaluation.json"


def _biqi_digest() -> str:
    folder = data_folder() / "biqi"
    return digest(file_digests(folder, sorted(path.name for path in folder.glob("[mr][oa]*"))))


@dataclass(frozen=True, eq=False)
class Costing:
    results: Path
    key: str
    card: Card
    threads: int
    seconds: float

    @cached_property
    def output(self) -> Path:
        code = code_digest("derainbench.measure.cost", self.card.module)
        version = digest(code, self.card.network, self.card.arguments, self.threads, self.seconds)
        return self.results / "costs" / f"{self.key}_{version}.json"


@dataclass(frozen=True, eq=False)
class FilterTiming:
    results: Path
    images: TestImages
    threads: int

    @property
    def key(self) -> str:
        return f"filters_{self.images.name}"

    @cached_property
    def output(self) -> Path:
        version = digest(code_digest("derainbench.measure.filter_timing"), self.images.digest, self.threads)
        return self.results / "timings" / f"{self.key}_{version}" / "scores.csv"

    @property
    def record(self) -> Path:
        return self.output.with_name("evaluation.json")

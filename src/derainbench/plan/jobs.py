"""The workflow's jobs. Each writes only what it measured, to a path with a digest of all that it depends on."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from derainbench.measure.evaluation import MEASURED_COLUMNS, NO_REFERENCE, evaluate
from derainbench.measure.subjects import Subject
from derainbench.methods.cards import Card
from derainbench.metrics.fidelity import GT_MEAN
from derainbench.plan.images import ScoredImages
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.digests import digest, file_digests
from derainbench.support.files import check_format, read_json, write_json
from derainbench.support.locations import data_folder
from derainbench.support.numerics import NUMERICS_VERSION, VERSIONED_BY_HAND
from derainbench.support.process import use_threads
from derainbench.support.provenance import kernel_digest, provenance
from derainbench.support.tidy import write_csv
from derainbench.training.runs import Run

FORMAT = 2  # of evaluation.json, the scores beside it, and cost files


@dataclass(frozen=True, eq=False)
class Job(ABC):
    results: Path

    @property
    @abstractmethod
    def rule(self) -> str: ...

    @property
    @abstractmethod
    def key(self) -> str:
        """What it does, for people."""

    @property
    @abstractmethod
    def digest(self) -> str: ...

    @property
    @abstractmethod
    def output(self) -> Path:
        """Written last, so it exists only once the job is done."""

    @abstractmethod
    def run(self) -> None: ...

    @property
    def name(self) -> str:
        return f"{self.key}_{self.digest}"

    @property
    def needs(self) -> tuple[Job, ...]:
        return ()

    @property
    def runs_network(self) -> bool:
        return False

    @property
    def failure_note(self) -> Path:
        """Holds the reason, while its last attempt stands as failed."""
        return self.results / ".failures" / self.name

    @property
    def failure(self) -> str:
        """Why it, or a job that it needs, has failed. Empty if none has."""
        if self.output.exists():
            return ""
        if self.failure_note.exists():
            return f"{self.key} failed: {self.failure_note.read_text(encoding='utf-8')}"
        return first_failure(self.needs)

    def is_current(self) -> bool:
        """False if the data or code has been edited since it was planned."""
        return _without_caches(self).digest == self.digest


def first_failure(jobs: Iterable[Job]) -> str:
    return next(filter(None, (job.failure for job in jobs)), "")


def _without_caches[Value](value: Value) -> Value:
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return value
    fields = {field.name: _without_caches(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return dataclasses.replace(value, **fields)


def write_job_record(path: Path, facts: dict[str, Any]) -> None:
    write_json(path, {"format": FORMAT, **facts, "provenance": provenance()})


def read_job_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = read_json(path)
    check_format(path, record.get("format"), FORMAT)
    return record


@dataclass(frozen=True, eq=False)
class Training(Job):
    rule: ClassVar[str] = "train"
    runs_network: ClassVar[bool] = True
    spec: Run
    paper_card: Card  # before the scale shortened or narrowed it
    checkpoint_seconds: float

    @property
    def key(self) -> str:
        return self.spec.name.removesuffix(f"_{self.digest}")

    @property
    def digest(self) -> str:
        return self.spec.digest

    @property
    def output(self) -> Path:
        return self.results / "runs" / self.name / "run.json"

    @property
    def weights(self) -> Path:
        return self.output.with_name("weights.safetensors")

    @property
    def budget(self) -> float:
        """The share of the paper's training pixels."""
        return self.spec.recipe.pixels / (self.paper_card.recipe or self.spec.recipe).pixels

    @property
    def changes(self) -> dict[str, Any]:
        """What the scale changed in the network and the recipe, apart from the length of the run."""

        def settings(card: Card) -> dict[str, Any]:
            return card.arguments | (card.recipe.model_dump(exclude={"iterations"}) if card.recipe else {})

        published = settings(self.paper_card)
        return {key: value for key, value in settings(self.spec.card).items() if published.get(key) != value}

    def run(self) -> None:
        from derainbench.training.loop import train

        use_threads(self.spec.threads)
        train(self.spec, self.output.parent, self.checkpoint_seconds)


@dataclass(frozen=True, eq=False)
class Scoring(Job):
    """A job that gives each image its values."""

    images: ScoredImages
    threads: int

    @property
    def record(self) -> Path:
        return self.output.with_name("evaluation.json")


@dataclass(frozen=True, eq=False)
class Evaluation(Scoring):
    rule: ClassVar[str] = "evaluate"
    subject: Subject
    protocols: tuple[str, ...]
    training: Training | None = None  # that makes the subject's weights

    @property
    def with_biqi(self) -> bool:
        """Instead of PSNR and SSIM."""
        return NO_REFERENCE in self.protocols

    @property
    def key(self) -> str:
        subject, training = self.subject, self.training
        who = training.key if training else f"{subject.label}_{subject.origin}"
        if training and training.spec.card.name != subject.name:
            who += f"_as_{subject.name}"
        ending = "_biqi" if self.with_biqi else f"_{GT_MEAN}" if self.protocols == (GT_MEAN,) else ""
        return f"{who}_on_{self.images.name}{ending}"

    @cached_property
    def digest(self) -> str:
        subject, card = self.subject, self.subject.card
        # The images count by their contents, and so do weights.
        unused = [*VERSIONED_BY_HAND, "datasets", "methods.weights" if card else "methods"]
        if not self.with_biqi:
            unused.append("measure.no_reference")
        roots, network = (name_of(evaluate), name_of(Subject)), card.network if card else None
        code = code_digest(*roots, excluding=unused, network=network, arguments=card.arguments if card else ())
        settings = card and [
            card.architecture,
            card.model_dump(include={"arguments", "tiling", "multiple", "sees_truth"}),
        ]
        weights = self.training.digest if self.training else subject.files_digest()
        biqi = self.with_biqi and _biqi_digest()
        scoring = subject.truncate, self.images.digest, self.protocols, biqi
        return digest(code, NUMERICS_VERSION, settings, weights, *scoring)

    @property
    def output(self) -> Path:
        return self.results / "scores" / self.name / "scores.csv"

    @property
    def samples(self) -> Path:
        return self.output.with_name("samples")

    @property
    def needs(self) -> tuple[Job, ...]:
        return (self.training,) if self.training else ()

    @property
    def runs_network(self) -> bool:
        return self.subject.card is not None

    def run(self) -> None:
        use_threads(self.threads, with_torch=self.runs_network)
        rows, tiled = evaluate(self.subject, self.images.split, self.images.pairs, self.protocols, self.samples)
        write_job_record(self.record, {"data_digest": self.images.digest, "tiled": tiled})
        write_csv(self.output, MEASURED_COLUMNS, rows)


def _biqi_digest() -> str:
    folder = data_folder() / "biqi"
    return digest(file_digests(folder, sorted(path.name for path in folder.glob("[mr][oa]*"))))


@dataclass(frozen=True, eq=False)
class FilterTiming(Scoring):
    rule: ClassVar[str] = "time_filters"
    device: str

    @property
    def key(self) -> str:
        return f"filters_{self.images.name}"

    @cached_property
    def digest(self) -> str:
        code = code_digest("derainbench.measure.filter_timing", excluding=["datasets", "images"])
        return digest(code, self.images.digest, self.threads, self.device)

    @property
    def output(self) -> Path:
        return self.results / "timings" / self.name / "scores.csv"

    def run(self) -> None:
        from derainbench.measure.filter_timing import time_filters

        use_threads(self.threads)
        rows, machine = time_filters(self.images.pairs)
        write_job_record(self.record, {"data_digest": self.images.digest, "machine": machine})
        write_csv(self.output, ("filter", *MEASURED_COLUMNS), rows)


@dataclass(frozen=True, eq=False)
class Costing(Job):
    rule: ClassVar[str] = "cost"
    runs_network: ClassVar[bool] = True
    card: Card
    threads: int
    seconds: float
    device: str

    @property
    def key(self) -> str:
        return self.card.architecture.casefold()

    @cached_property
    def digest(self) -> str:
        """A time depends on the kernels, so here they count."""
        card = self.card
        code = code_digest("derainbench.measure.cost", network=card.network, arguments=card.arguments)
        return digest(
            code,
            kernel_digest(),
            card.model_dump(include={"arguments", "multiple"}),
            self.threads,
            self.seconds,
            self.device,
        )

    @property
    def output(self) -> Path:
        return self.results / "costs" / f"{self.name}.json"

    def run(self) -> None:
        from derainbench.measure.cost import measure_cost

        use_threads(self.threads)
        write_job_record(self.output, measure_cost(self.card, seconds=self.seconds))

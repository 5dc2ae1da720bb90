"""The ways in which one method can be measured on one set of images, and the jobs that each needs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from derainbench.datasets.result_images import match_results
from derainbench.datasets.selection import Selection, select
from derainbench.measure.evaluation import NO_REFERENCE
from derainbench.measure.seen import Seen, seen_by_run, seen_by_weights
from derainbench.measure.subjects import NOT_METHODS, Subject
from derainbench.methods.finding import is_optional
from derainbench.methods.origins import Origin
from derainbench.metrics.fidelity import GT_MEAN, GT_MEAN_NOTE, PLAIN_PROTOCOLS, PROTOCOLS
from derainbench.papers.tables import Row, Table
from derainbench.plan.images import ScoredImages
from derainbench.plan.jobs import Costing, Evaluation, FilterTiming, Job, Training, first_failure
from derainbench.plan.methods import ScaledMethod
from derainbench.plan.settings import Settings
from derainbench.support.errors import UserError
from derainbench.support.gpus import gpu_models
from derainbench.support.machine import processor_name
from derainbench.training.runs import Run

Protocols = tuple[str, ...]
UNKNOWN_DATA = "unknown data"
# In a user's own table, a row is trained only if nothing ready stands for it.
_READY_FIRST = (Origin.AUTHORS_WEIGHTS, Origin.AUTHORS_IMAGES, Origin.TRAINED)


@dataclass(frozen=True)
class Measurement:
    """Where a cell's value comes from. Its labels are no part of any job, so editing one repeats no work."""

    origin: Origin
    jobs: tuple[Job, ...]  # one for each seed
    trained_on: str = ""
    note: str = ""
    seen: Seen = field(default_factory=Seen)  # by a file of weights, or by a run that alone keeps its leaks
    sees_truth: bool = False

    @property
    def failure(self) -> str:
        return first_failure(self.jobs)

    @property
    def evaluations(self) -> list[Evaluation]:
        return [job for job in self.jobs if isinstance(job, Evaluation)]

    @property
    def trainings(self) -> list[Training]:
        return [evaluation.training for evaluation in self.evaluations if evaluation.training]


@dataclass
class Measurements:
    """Makes each job once, however many cells ask for it."""

    settings: Settings
    methods: dict[str, ScaledMethod]
    _jobs: dict[Hashable, Any] = field(default_factory=dict)

    def is_wanted(self, name: str) -> bool:
        return name in NOT_METHODS or not self.settings.methods or name in self.settings.methods

    def trained_as(self, method: ScaledMethod) -> ScaledMethod:
        """Another mode of a method shares its runs."""
        return self.methods[method.card.mode_of] if method.card.mode_of else method

    def of_scores(
        self, table: Table, row: Row, images: ScoredImages, training: Selection | None, with_biqi: bool
    ) -> list[Measurement]:
        """Those that the table shows, the preferred one first."""
        ways = self._ways(table, row, images, training, _protocols(table, images, with_biqi))
        sees_truth = row.method in self.methods and self.methods[row.method].card.sees_truth
        note = GT_MEAN_NOTE if table.protocol == GT_MEAN else ""
        return [replace(way, note="; ".join(filter(None, [note, way.note])), sees_truth=sees_truth) for way in ways]

    def _ways(
        self, table: Table, row: Row, images: ScoredImages, training: Selection | None, protocols: Protocols
    ) -> list[Measurement]:
        if row.method in NOT_METHODS:
            return [self._ready(Subject(row.method), images, protocols)]
        if not self.is_wanted(row.method):
            return []
        method = self.methods[row.method]
        origins = [row.origin] if row.origin else self.settings.prefer if table.audited else _READY_FIRST
        found = []
        for origin in [Origin.AUTHORS_WEIGHTS] if table.authors_truncation else [Origin.COMPUTED, *origins]:
            if origin is Origin.TRAINED:
                measurement = training and self._trained(table, method, images, training, protocols)
            else:
                measurement = self._untrained(origin, method, images, protocols, table.authors_truncation)
            if measurement:
                found.append(measurement)
        return found if table.audited else found[:1]

    def of_cost(self, name: str, as_trained: bool = False) -> Measurement | None:
        """Of the network at its published size or, with `as_trained`, at this scale's."""
        method, settings = self.methods.get(name), self.settings
        if method is None or not _can_run(method) or not self.is_wanted(name):
            return None
        if (method.card.mode_of or name) in settings.skip_cost and not as_trained:
            return None
        card = self.trained_as(method).card if as_trained or method.card.longer_run_of else method.paper_card
        costing = self._once(
            card.model_dump_json(include={"network", "arguments", "multiple"}),
            lambda: Costing(settings.results, card, settings.threads, settings.timing_seconds, self._timed_on),
        )
        return Measurement(Origin.COMPUTED, (costing,))

    def filter_timing(self, images: ScoredImages) -> FilterTiming:
        settings = self.settings
        return self._once(images, lambda: FilterTiming(settings.results, images, settings.threads, processor_name()))

    @cached_property
    def _timed_on(self) -> str:
        """A cluster's GPUs cannot be seen from here, so asking for one counts too."""
        return " ".join([processor_name(), *(["gpu", *gpu_models()] if self.settings.gpu else [])])

    def _trained(
        self, table: Table, method: ScaledMethod, images: ScoredImages, data: Selection, protocols: Protocols
    ) -> Measurement | None:
        settings, trained = self.settings, self.trained_as(method)
        card = trained.card
        if not (_can_run(method) and card.recipe) or card.name in settings.skip_training:
            return None
        further, seen = settings.runs.get(card.name), Seen()
        if further and further.trained_on and data.split.dataset not in further.trained_on:
            return None
        shared_data = data
        if further and further.keep_leaks and not data.keeps_leaks:
            data = select(data.split, data.leaks, keep_leaks=True)
            seen = seen_by_run(images.split, data) if images.split.name == "test" else seen
        if table.kind == "validation":
            # With a validation set of its own, a run would train on the scenes that this table scores.
            card = card.model_copy(update={"validation": None})
        own_seeds = settings.method_seeds.get(card.name) if data.split.task == "rain" else None
        evaluations = []
        for seed in dict.fromkeys(table.seeds or own_seeds or settings.seeds):
            run = Run(card, data, seed, settings.threads)
            training = self._once(
                (card.name, card.validation, id(shared_data), seed),
                lambda: Training(settings.results, run, trained.paper_card, settings.checkpoint_seconds),  # noqa: B023
            )
            subject = Subject(method.card.name, Origin.TRAINED, method.card, training.weights)
            evaluations.append(self._evaluation(subject, images, protocols, training))
        return Measurement(Origin.TRAINED, tuple(evaluations), data.split.dataset, seen=seen)

    def _untrained(
        self, origin: Origin, method: ScaledMethod, images: ScoredImages, protocols: Protocols, truncate: bool
    ) -> Measurement | None:
        card, test_set = method.card, images.split.dataset
        if origin is Origin.COMPUTED and _can_run(method) and not card.learns:
            return self._ready(Subject(card.name, origin, card), images, protocols)
        if images.split.name != "test":
            return None
        if origin is Origin.AUTHORS_WEIGHTS and _can_run(method) and (weights := card.weights_for(test_set)):
            if (path := card.weights_path(weights)).exists():
                subject = Subject(card.name, origin, method.paper_card, path, truncate=truncate)
                ready = self._ready(subject, images, protocols, weights.trained_on, weights.note)
                return replace(ready, seen=seen_by_weights(path, images.split))
            if method.joins_open_tables and not is_optional(card, weights):
                raise UserError(f"card '{card.name}': there is no weights file {card.folder / weights.file}")
        if origin is Origin.AUTHORS_IMAGES and (folder := card.results_folder(test_set)):
            match_results(folder, images.split.pairs)  # Unmatched files stop the workflow before any training.
            return self._ready(Subject(card.name, origin, images=folder), images, protocols, UNKNOWN_DATA)
        return None

    def _ready(
        self, subject: Subject, images: ScoredImages, protocols: Protocols, trained_on: str = "", note: str = ""
    ) -> Measurement:
        return Measurement(subject.origin, (self._evaluation(subject, images, protocols),), trained_on, note)

    def _evaluation(
        self, subject: Subject, images: ScoredImages, protocols: Protocols, training: Training | None = None
    ) -> Evaluation:
        return self._once(
            (subject.label, subject.origin, images, protocols, training),
            lambda: Evaluation(self.settings.results, images, self.settings.threads, subject, protocols, training),
        )

    def _once[SomeJob: Job](self, key: Hashable, make: Callable[[], SomeJob]) -> SomeJob:
        """Saves computing one digest many times."""
        if key not in self._jobs:
            self._jobs[key] = make()
        job: SomeJob = self._jobs[key]
        return job


def _protocols(table: Table, images: ScoredImages, with_biqi: bool) -> Protocols:
    """One job serves every usual protocol of a set. Outside low light, gt-mean is taken only where it is asked for."""
    if with_biqi:
        return (NO_REFERENCE,)
    if images.split.task == "dark":
        return tuple(PROTOCOLS)
    return (GT_MEAN,) if table.protocol == GT_MEAN else tuple(PLAIN_PROTOCOLS)


def _can_run(method: ScaledMethod) -> bool:
    return bool(method.card.network) and not method.card.missing_package

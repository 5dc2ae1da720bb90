"""The ways in which one method can be measured on one set of images."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from derainbench.datasets.assets import assets
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.result_images import match_results
from derainbench.measure.subjects import NOT_METHODS, Subject
from derainbench.plan.inventory import Inventory
from derainbench.plan.measurements import Costing, Evaluation, FilterTiming, TestImages, Training
from derainbench.plan.methods import Method
from derainbench.plan.settings import Settings
from derainbench.support.errors import UserError
from derainbench.training.runs import Run


@dataclass(frozen=True)
class Source:
    """Where a cell's value comes from."""

    origin: str
    evaluations: tuple[Evaluation, ...] = ()  # one for each seed
    costing: Costing | None = None
    timing: FilterTiming | None = None
    note: str = ""

    @property
    def files(self) -> list[Path]:
        return [product.output for product in (*self.evaluations, self.costing, self.timing) if product]


Product = Training | Evaluation | Costing | FilterTiming


def job_name(product: Product) -> str:
    """Its key and its digest, as in its path."""
    return product.output.stem if isinstance(product, Costing) else product.output.parent.name


@dataclass
class Sources:
    """Makes each training, evaluation and timing once, however many cells ask for it."""

    settings: Settings
    inventory: Inventory
    methods: dict[str, Method]
    trainings: dict[str, Training] = field(default_factory=dict)
    evaluations: dict[str, Evaluation] = field(default_factory=dict)
    costings: dict[str, Costing] = field(default_factory=dict)
    timings: dict[str, FilterTiming] = field(default_factory=dict)

    @property
    def by_rule(self) -> dict[str, Mapping[str, Product]]:
        """In an order in which they can be run."""
        return {
            "train": self.trainings,
            "evaluate": self.evaluations,
            "cost": self.costings,
            "time_filters": self.timings,
        }

    def jobs(self) -> list[tuple[str, Product]]:
        return [(rule, product) for rule, products in self.by_rule.items() for product in products.values()]

    def find(self, rule: str, name: str) -> Product | None:
        """By the key in a job's name, whatever its digest."""
        return self.by_rule.get(rule, {}).get(name.rpartition("_")[0])

    def is_wanted(self, name: str) -> bool:
        return name in NOT_METHODS or not self.settings.methods or name in self.settings.methods

    def ways(
        self, name: str, images: TestImages, training_set: str | None, biqi: bool, truncate: bool = False
    ) -> list[Source]:
        """Every available way, the scale's preferred one first."""
        if name in NOT_METHODS:
            return [self._released(Subject(name), images, biqi)]
        method, ways = self.methods[name], []
        card = method.card
        if not self.is_wanted(name):
            return []
        if card.network and not method.missing_package:
            if not card.learns:
                ways.append(self._released(Subject(name, "computed", card), images, biqi))
            if card.recipe and training_set and name not in self.settings.skip_training and not truncate:
                ways.append(self._trained(method, images, training_set, biqi))
            if (weights := card.weights_for(images.name)) and images.split.name == "test":
                path = method.weights_path(weights.file)
                if path.exists():
                    subject = Subject(name, "authors-weights", method.paper_card, path, truncate=truncate)
                    ways.append(self._released(subject, images, biqi, weights.trained_on, weights.note))
                elif method.joins_open_tables:
                    raise UserError(f"card '{name}': there is no weights file {path}")
        if not truncate and (folder := method.results_folder(images.name)):
            match_results(folder, images.pairs)  # Unmatched files stop the workflow before any training.
            ways.append(self._released(Subject(name, "authors-images", images=folder), images, biqi, "unknown data"))
        order = ["computed", *self.settings.prefer]
        return sorted((way for way in ways if way.origin in order), key=lambda way: order.index(way.origin))

    def _trained(self, method: Method, images: TestImages, training_set: str, biqi: bool) -> Source:
        settings, name, evaluations = self.settings, method.card.name, []
        seeds = settings.method_seeds.get(name, []) if images.split.task == "rain" else []
        for seed in dict.fromkeys([*settings.seeds, *seeds]):
            run = Run(method.card, self.inventory.selection(training_set), seed, settings.threads)
            training = Training(settings.results, run, method.paper_card)
            training = self.trainings.setdefault(training.key, training)
            key = f"{training.key}_on_{images.name}{'_biqi' * biqi}"
            evaluation = Evaluation(settings.results, key, name, images, biqi, training, trained_on=training_set)
            evaluations.append(self.evaluations.setdefault(key, evaluation))
        return Source("trained", tuple(evaluations))

    def _released(
        self, subject: Subject, images: TestImages, biqi: bool, trained_on: str = "", note: str = ""
    ) -> Source:
        key = f"{subject.name}_{subject.origin}{'_truncated' * subject.truncate}_on_{images.name}{'_biqi' * biqi}"
        evaluation = Evaluation(self.settings.results, key, subject.name, images, biqi, None, subject, trained_on)
        return Source(subject.origin, (self.evaluations.setdefault(key, evaluation),), note=note)

    def cost(self, name: str, as_trained: bool = False) -> Source | None:
        """Of the network at its published size or, with `as_trained`, at this scale's."""
        method, settings = self.methods.get(name), self.settings
        if method is None or not method.card.network or method.missing_package or not self.is_wanted(name):
            return None
        card = method.card if as_trained else method.paper_card
        same = (
            c for c in self.costings.values() if (c.card.network, c.card.arguments) == (card.network, card.arguments)
        )
        key = name + "-narrow" * (card.arguments != method.paper_card.arguments)
        costing = next(same, Costing(settings.results, key, card, settings.threads, settings.timing_seconds))
        return Source("computed", costing=self.costings.setdefault(costing.key, costing))

    def filter_time(self, images: TestImages) -> Source:
        timing = FilterTiming(self.settings.results, images, self.settings.threads)
        return Source("computed", timing=self.timings.setdefault(timing.key, timing))

    def how_to_measure(self, name: str, test_set: str) -> str:
        """Why a method has no way to be measured although the images are here, and what would give it one."""
        method = self.methods[name]
        card, remedies = method.card, []
        if not self.is_wanted(name):
            return f"left out by methods=. Run: snakemake --cores 8 all --config scale={self.settings.scale}"
        if method.missing_package:
            remedies.append(f"its network is in an optional package: {method.missing_package}")
        if card.recipe and name in self.settings.skip_training:
            reason = self.settings.skip_training[name]
            remedies.append(f"this scale does not train it ({reason}): snakemake --cores 8 all --config scale=paper")
        if card.weights_for(test_set):
            command = import_command(name) if name in assets() else f"derainbench data import-weights {name} FILE"
            remedies.append(f"for its authors' weights: {command}")
        if not card.network:
            remedies.append("its network is not implemented here")
        remedies.append(f"to score its result images: derainbench data import-results {name} {test_set} PATH")
        return "; ".join(remedies)

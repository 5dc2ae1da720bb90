"""The data that a scale can use, opened once, and what each column of a table trains and is scored on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from derainbench.datasets.assets import assets
from derainbench.datasets.catalogue import SplitName
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.leaks import every_test_set
from derainbench.datasets.selection import Selection, select
from derainbench.datasets.splits import Dataset, Split
from derainbench.datasets.store import check_known, is_available, open_dataset, title
from derainbench.measure.seen import Seen, left_out_note, seen_by_run
from derainbench.papers.tables import Column, Table
from derainbench.plan.images import ScoredImages
from derainbench.plan.settings import Settings


@dataclass(frozen=True)
class ColumnData:
    """Either may be absent, if its set is not imported."""

    images: ScoredImages | None
    training: Selection | None
    seen: Seen = field(default_factory=Seen)  # by the training


class Inventory:
    def __init__(self, settings: Settings, own_sets_only: Collection[str]) -> None:
        self._settings, self._own_sets_only = settings, own_sets_only
        self._datasets: dict[str, Dataset] = {}
        self._selections: dict[tuple[str, tuple[str, ...] | None], Selection] = {}
        self._images: dict[tuple[str, tuple[str, ...]], ScoredImages] = {}
        further = [name for names in settings.further_tests.values() for name in names]
        stand_ins = [*settings.stand_ins, *settings.stand_ins.values()]
        for name in [*further, *settings.photos, *settings.fallback_training.values(), *stand_ins]:
            check_known(name)

    @cached_property
    def has_biqi(self) -> bool:
        return assets()["biqi"].is_imported

    def split(self, name: str | None, split: SplitName) -> Split | None:
        if name is None or not is_available(name) or (self._settings.synthetic and name not in DEMO_SETS):
            return None
        if name not in self._datasets:
            self._datasets[name] = open_dataset(name)
        return self._datasets[name].splits.get(split)

    def columns(self, table: Table) -> dict[str, Column]:
        """By label: the paper's own, then those that the scale adds."""
        columns = dict(table.datasets)
        if table.kind == "validation":
            first = next(iter(columns.values()))
            images = self.data_for(table, first).images
            return {images.title: first} if images else columns
        if not table.audited or table.authors_truncation or table.name in self._own_sets_only:
            return columns
        settings, listed = self._settings, {column.test for column in columns.values()}
        further = settings.further_tests.get(table.task, []) if table.kind == "test" else settings.photos
        return columns | {title(name): Column(test=name) for name in further if name not in listed}

    def data_for(self, table: Table, column: Column) -> ColumnData:
        training, kept_apart = self._training(table, column)
        if table.kind == "validation":
            return ColumnData(self._validation_images(training) if training else None, training)
        if (test := self.split(column.test, "test")) is None:
            return ColumnData(None, training)
        images = self._once(ScoredImages.whole(test))
        if training is None or (column.test in kept_apart and not training.keeps_leaks):
            return ColumnData(images, training)
        return ColumnData(images, training, seen_by_run(test, training))

    def unseen(self, whole: ScoredImages, seen: list[Seen]) -> ScoredImages:
        """The images, less those whose scene was trained on."""
        names = {name for each in seen for name in each.images}
        pairs = tuple(pair for pair in whole.pairs if pair.name not in names)
        note = left_out_note(len(names), whole.split, sorted({each.training_set for each in seen}))
        return self._once(ScoredImages(f"{whole.name}-unseen", whole.split, pairs, whole.title, note))

    def _training(self, table: Table, column: Column) -> tuple[Selection | None, list[str]]:
        """Also the test sets whose scenes it leaves out. A paper's own set loses only its own column's."""
        columns = [column] if column.train else list(table.datasets.values())
        available = [(other, split) for other in columns if (split := self.split(other.train, "train"))]
        # A column with no training set of its own borrows a run that the table needs anyway, if there is one.
        for other, split in sorted(available, key=lambda found: self.split(found[0].test, "test") is None):
            test_sets = None if table.kind == "validation" else [other.test]
            return self._selection(split, test_sets), test_sets or []
        stand_ins = [self._settings.stand_ins.get(other.train or "") for other in columns]
        for name in [*stand_ins, self._settings.fallback_training.get(table.task)] if table.audited else ():
            if split := self.split(name, "train"):
                test_sets = every_test_set(split)
                return self._selection(split, test_sets), test_sets
        return None, []

    def _selection(self, split: Split, test_sets: list[str] | None) -> Selection:
        if (key := (split.dataset, None if test_sets is None else tuple(test_sets))) not in self._selections:
            self._selections[key] = select(split, test_sets, self._settings.keep_leaks)
        return self._selections[key]

    def _validation_images(self, training: Selection) -> ScoredImages:
        name = training.split.dataset
        return self._once(
            ScoredImages(f"{name}-validation", training.split, training.validation, f"{title(name)} validation")
        )

    def _once(self, images: ScoredImages) -> ScoredImages:
        return self._images.setdefault((images.name + images.note, tuple(pair.name for pair in images.pairs)), images)

"""What to get next: each missing data set of the audited papers, by how many printed cells it would fill."""

from dataclasses import dataclass

from derainbench.datasets.catalogue import catalogue
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.store import title
from derainbench.measure.subjects import NOT_METHODS
from derainbench.plan.remedies import ON_REAL_DATA, supply_command
from derainbench.report.cells import Cell
from derainbench.report.layout import grouped
from derainbench.report.record import Record


@dataclass(frozen=True)
class Step:
    sets: list[str]  # to get
    commands: list[str]
    fills: list[Cell]  # that have no value
    lifts: list[Cell]  # that were trained on a stand-in

    @property
    def title(self) -> str:
        *most, last = map(title, self.sets)
        return f"{', '.join(most)} and {last}" if most else last

    def reaches(self, cell: Cell) -> bool:
        places = {(other.table_name, other.dataset, other.method) for other in (*self.fills, *self.lifts)}
        return (cell.table_name, cell.dataset, cell.longer_run_of or cell.method) in places

    @property
    def pages(self) -> dict[str, str]:
        """By title, where a person can download each."""
        return {title(name): catalogue()[name].page for name in self.sets if name in catalogue()}


def next_steps(cells: list[Cell], record: Record) -> list[Step]:
    """One for each of the papers' test sets, the most rewarding first."""
    # Only methods that this run has scored or counted are known to have a network.
    runnable = {*NOT_METHODS, *(cell.method for cell in cells if cell.estimate), *record.full_size_costs}
    trained = {run.dataset for run in record.runs.values()}
    printed = [
        (column, cell)
        for cell in cells
        if cell.table.audited
        and cell.published
        and (column := cell.table.datasets.get(cell.dataset))
        and column.released
    ]
    steps = []
    for test, found in grouped(printed, lambda pair: pair[0].test).items():
        has_test, has_stand_in = any(cell.images for _, cell in found), any(cell.runs for _, cell in found)
        commands = {} if has_test else {test: supply_command(test, unpaired=found[0][1].table.kind != "test")}
        fills, lifts = [], []
        for column, cell in found:
            lacks_training = column.train is not None and column.train not in trained
            if lacks_training:
                commands.setdefault(str(column.train), supply_command(str(column.train), train=True))
            if lacks_training and cell.runs:
                lifts.append(cell)
            elif (
                cell.method in runnable
                and not cell.estimate
                and (not has_test or (lacks_training and not has_stand_in))
            ):
                fills.append(cell)
        models = [import_command("biqi")] if any(cell.metric == "biqi" for cell in fills) else []
        rerun = ON_REAL_DATA if record.synthetic else record.command
        if fills or lifts:
            steps.append(Step(list(commands), [*commands.values(), *models, rerun], fills, lifts))
    return sorted(steps, key=lambda step: (-len(step.fills), -len(step.lifts)))

"""Collects what a plan's jobs wrote into a record and one list of scores."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.store import title
from derainbench.plan.cells import PlannedCell
from derainbench.plan.graph import Plan
from derainbench.plan.measurements import FORMAT, Costing, TestImages, Training
from derainbench.report.record import FORMAT as RECORD_FORMAT
from derainbench.report.record import (
    SCORE_COLUMNS,
    CellFacts,
    FigureFacts,
    ImageFacts,
    Record,
    Results,
    RunFacts,
    ScoreRow,
    read_scores,
)
from derainbench.support.errors import UserError
from derainbench.support.files import check_format, read_json
from derainbench.support.tidy import read_csv


def read_job_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = read_json(path)
    check_format(path, record.get("format"), FORMAT)
    return record


def gather_all(plan: Plan) -> Results:
    digests = {publication.key: publication.digest for publication in plan.publications()}
    figures = {f.name: FigureFacts(heading=f.heading, caption=f.spec.caption, reason=f.reason) for f in plan.figures}
    by_method = [
        {method: _relative(plan, job.output) for (method, kind), job in plan.costings.items() if kind == as_trained}
        for as_trained in (False, True)
    ]
    more = {"digests": digests, "figures": figures, "full_size_costs": by_method[0], "trained_costs": by_method[1]}
    return _gather(plan, plan.all_cells, plan.costings.values(), more)


def gather_table(plan: Plan, name: str) -> Results:
    return _gather(plan, plan.cells[name], [], {"digests": {name: plan.table_publication(name).digest}})


def _gather(plan: Plan, cells: list[PlannedCell], costings: Iterable[Costing], more: dict[str, Any]) -> Results:
    sources = [cell.source for cell in cells if cell.source]
    costings = [*costings, *(source.costing for source in sources if source.costing)]
    costs = {_relative(plan, costing.output): read_job_record(costing.output) for costing in costings}
    scorings = {job.output: job for source in sources for job in (*source.evaluations, source.timing) if job}
    trainings = {e.training.run.name: e.training for source in sources for e in source.evaluations if e.training}
    record = Record(
        format=RECORD_FORMAT,
        **plan.settings.model_dump(include={"scale", "description", "synthetic"}),
        tables={cell.table.name: cell.table for cell in cells},
        cells=[_cell_facts(plan, cell) for cell in cells],
        runs={name: _run_facts(training) for name, training in trainings.items()},
        images={job.images.name: _image_facts(job.images) for job in scorings.values()},
        costs=costs,
        **more,
    )
    rows = (row for path, job in scorings.items() for row in _complete_scores(path, job.images))
    # Images that are scored with BIQI and without have their other scores twice.
    return Results(record, list({tuple(row[column] for column in SCORE_COLUMNS[:-1]): row for row in rows}.values()))


def _relative(plan: Plan, path: Path) -> str:
    return path.relative_to(plan.results).as_posix()


def _complete_scores(path: Path, images: TestImages) -> list[ScoreRow]:
    rows = read_scores(path)
    if missing := {pair.name for pair in images.pairs} - {row["image"] for row in rows}:
        raise UserError(f"{path} is damaged: it has nothing for image {min(missing)}. Delete it to measure again.")
    return rows


def _image_facts(images: TestImages) -> ImageFacts:
    return ImageFacts(title=images.title, count=len(images.pairs), digest=images.digest, edition=images.edition)


def _run_facts(training: Training) -> RunFacts:
    run, finished = training.run, read_json(training.output)
    log = [row for row in read_csv(training.folder / "log.csv") if row["protocol"]]
    return RunFacts(
        method=run.card.name,
        title=run.card.title,
        dataset=run.data.split.dataset,
        seed=run.seed,
        pixels=run.recipe.pixels,
        budget=training.budget,
        digest=run.digest,
        data_digest=run.data.digest,
        training_pairs=len(run.data.training),
        left_out=len(run.data.left_out),
        seconds=finished["seconds"],
        machine=finished["machine"],
        validation_protocol=log[0]["protocol"],
        validation_psnr={int(row["iteration"]): float(row["validation_psnr"]) for row in log},
    )


def _cell_facts(plan: Plan, cell: PlannedCell) -> CellFacts:
    place = {"table_name": cell.table.name, "row": cell.row, "dataset": cell.dataset, "metric": cell.metric}
    facts: dict[str, Any] = place | {"method": cell.method, "published": cell.published}
    if (source := cell.source) is None:
        return CellFacts(**facts, notes=(cell.reason,))
    facts |= {"origin": source.origin, "files": [_relative(plan, path) for path in source.files]}
    if source.costing:
        return CellFacts(**facts)
    first = source.timing or source.evaluations[0]
    images, trainings = first.images, [e.training for e in source.evaluations if e.training]
    notes = [source.note, *(_training_notes(trainings, cell, images) if trainings else [])]
    if images.edition and images.split.name == "test":
        notes.append(f"{images.title} is {images.edition}")
    if tiled := read_job_record(first.record).get("tiled"):
        notes.append(f"{len(tiled)} of {len(images.pairs)} images restored in tiles")
    return CellFacts(
        **facts,
        trained_on="" if source.timing else source.evaluations[0].trained_on,
        notes=tuple(filter(None, notes)),
        run_names=tuple(training.run.name for training in trainings),
        scored_as=cell.method if source.timing else source.evaluations[0].label,
        scored_on=images.name,
    )


def _plain(value: object) -> str:
    return "/".join(map(str, value)) if isinstance(value, list) else str(value)


def _training_notes(trainings: list[Training], cell: PlannedCell, images: TestImages) -> list[str]:
    training, notes = trainings[0], []
    data = training.run.data
    if edition := edition_label(data.split):
        notes.append(f"the training set is {edition}")
    if cell.paper_training_set not in (None, data.split.dataset):
        notes.append(f"the paper trains on {title(str(cell.paper_training_set))}")
    if changed := training.changes:
        notes.append(
            "changed: " + ", ".join(f"{key.replace('_', ' ')} {_plain(value)}" for key, value in changed.items())
        )
    if data.keeps_leaks and (leaks := data.leaks.get(images.name)):
        notes.append(f"LEAKY: {len(leaks)} training images show test scenes")
    elif data.left_out:
        notes.append(f"{len(data.left_out)} training images that show test scenes are left out")
    notes.append(f"{len(trainings)} seeds" if len(trainings) > 1 else "one seed, so the interval is over scenes alone")
    return notes

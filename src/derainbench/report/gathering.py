"""Joins what a plan's jobs measured with the plan's labels, into a record and one table of scores."""

from typing import Any

import pandas as pd

from derainbench.measure.evaluation import MEASURED_COLUMNS
from derainbench.plan.cells import PlannedCell
from derainbench.plan.graph import Costs, Plan, distinct_jobs, jobs_of
from derainbench.plan.jobs import Costing, Evaluation, Scoring, Training, read_job_record
from derainbench.report.labelling import as_failed, cell_facts, file_of, image_facts, images_key, series_of
from derainbench.report.record import FORMAT, CellFacts, FigureFacts, Record, RunFacts
from derainbench.report.results import LABEL_COLUMNS, SCORE_COLUMNS, Results, read_scores
from derainbench.support.errors import UserError
from derainbench.support.files import read_json
from derainbench.support.provenance import provenance
from derainbench.support.tidy import read_csv


def gather_all(plan: Plan, digests: dict[str, str]) -> Results:
    """`digests` are those of the publications."""
    figures = {
        figure.spec.name: FigureFacts(heading=figure.spec.heading, caption=figure.spec.caption, reason=figure.obstacle)
        for figure in plan.figures
    }
    return _gather(plan, plan.all_cells, plan.costs, digests=digests, figures=figures)


def gather_table(plan: Plan, name: str, digest: str) -> Results:
    return _gather(plan, plan.cells[name], plan.costs_beside(name), digests={name: digest})


def _gather(plan: Plan, cells: list[PlannedCell], costs: Costs, **more: Any) -> Results:
    full_size, trained = ({method: job for method, job in each.items() if not job.failure} for each in costs)
    measured = [cell for cell in cells if cell.measurement and not cell.measurement.failure]
    jobs = distinct_jobs([*jobs_of(measured), *full_size.values(), *trained.values()])
    scorings = [job for job in jobs if isinstance(job, Scoring)]
    written = {job.name: read_job_record(job.record if isinstance(job, Scoring) else job.output) for job in jobs}
    trainings = distinct_jobs(needed for job in scorings for needed in job.needs)
    record = Record(
        format=FORMAT,
        **plan.settings.model_dump(include={"scale", "description", "synthetic"}),
        command=plan.command,
        provenance=provenance(),
        papers={name: paper.facts for name, paper in plan.papers.items()},
        tables={cell.table.name: cell.table for cell in cells},
        cells=[_cell_facts(cell, written) for cell in cells],
        runs={job.name: _run_facts(job) for job in trainings if isinstance(job, Training)},
        images={images_key(job.images): image_facts(job.images) for job in scorings},
        costs={file_of(job): written[job.name] for job in jobs if isinstance(job, Costing)},
        commits={file_of(job): written[job.name]["provenance"]["commit"] for job in jobs},
        full_size_costs={method: file_of(job) for method, job in full_size.items()},
        trained_costs={method: file_of(job) for method, job in trained.items()},
        **more,
    )
    return Results(record, _labelled_scores(measured, scorings))


def _cell_facts(cell: PlannedCell, written: dict[str, dict[str, Any]]) -> CellFacts:
    facts = cell_facts(cell)
    if cell.measurement is None:
        return facts
    if failure := cell.measurement.failure:
        return as_failed(facts, failure)
    first = cell.measurement.jobs[0]
    if isinstance(first, Evaluation):
        return facts.model_copy(update={"tiled": len(written[first.name]["tiled"])})
    return facts


def _labelled_scores(cells: list[PlannedCell], scorings: list[Scoring]) -> pd.DataFrame:
    if not scorings:
        return pd.DataFrame(columns=list(SCORE_COLUMNS)).astype({"value": float})
    labels = pd.DataFrame([row for cell in cells for row in _labels(cell)]).drop_duplicates("series")
    values = pd.concat(map(_measured, scorings))
    return values.merge(labels, on="series", validate="many_to_one")[list(SCORE_COLUMNS)]


def _labels(cell: PlannedCell) -> list[dict[str, str]]:
    measurement = cell.measurement
    assert measurement is not None
    rows = []
    for job in (job for job in measurement.jobs if isinstance(job, Scoring)):
        method = job.subject.label if isinstance(job, Evaluation) else cell.method
        seed = job.training.spec.seed if isinstance(job, Evaluation) and job.training else ""
        labels = method, measurement.origin, measurement.trained_on, seed, job.images.name
        rows.append(dict(zip(LABEL_COLUMNS, map(str, labels), strict=True)) | {"series": series_of(job, cell.method)})
    return rows


def _measured(job: Scoring) -> pd.DataFrame:
    if isinstance(job, Evaluation):
        values = read_scores(job.output, MEASURED_COLUMNS).assign(series=job.name)
    else:
        values = read_scores(job.output, ("filter", *MEASURED_COLUMNS))
        values["series"] = [series_of(job, name) for name in values.pop("filter")]
    if missing := job.images.scenes.keys() - set(values["image"]):
        raise UserError(
            f"{job.output} is damaged: it has nothing for image {min(missing)}. Delete it to measure again."
        )
    return values.assign(scene=values["image"].map(job.images.scenes))


def _run_facts(training: Training) -> RunFacts:
    run, finished = training.spec, read_json(training.output)
    log = [row for row in read_csv(training.output.with_name("log.csv")) if row["protocol"]]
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
        processor_seconds=finished.get("processor_seconds"),
        machine=finished["machine"],
        commit=finished.get("provenance", {}).get("commit", ""),
        validation_protocol=log[0]["protocol"],
        validation_psnr={int(row["iteration"]): float(row["validation_psnr"]) for row in log},
    )

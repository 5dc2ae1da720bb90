"""What a cell says besides its value. It follows from the plan alone, and joins the values when they are gathered."""

from pathlib import Path

from derainbench.datasets.editions import edition_label
from derainbench.measure.seen import leaky_note
from derainbench.methods.origins import Origin
from derainbench.plan.cells import PlannedCell
from derainbench.plan.images import ScoredImages
from derainbench.plan.jobs import Evaluation, Job, Scoring
from derainbench.report.record import CellFacts, ImageFacts


def file_of(job: Job) -> str:
    return job.output.relative_to(job.results).as_posix()


def series_of(job: Scoring, method: str) -> str:
    """The filters are all timed by one job."""
    return job.name if isinstance(job, Evaluation) else f"{job.name}_{method}"


def images_key(images: ScoredImages) -> str:
    return f"{images.name}_{images.digest}"


def image_facts(images: ScoredImages) -> ImageFacts:
    return ImageFacts(
        title=images.title, count=len(images.pairs), digest=images.digest, edition=images.edition, left_out=images.note
    )


def cell_facts(cell: PlannedCell) -> CellFacts:
    facts = CellFacts(
        table_name=cell.table.name,
        row=cell.row,
        dataset=cell.dataset,
        metric=cell.metric,
        method=cell.method,
        longer_run_of=cell.longer_run_of,
        published=cell.published,
    )
    if (measurement := cell.measurement) is None:
        return facts.model_copy(update={"notes": (cell.reason,)})
    facts = facts.model_copy(update={"origin": measurement.origin, "files": tuple(map(file_of, measurement.jobs))})
    if not (scorings := [job for job in measurement.jobs if isinstance(job, Scoring)]):
        return facts
    images, trainings = scorings[0].images, measurement.trainings
    notes = [measurement.note, leaky_note(cell.leaky_images) if cell.leaky_images else ""]
    scored = {
        "trained_on": measurement.trained_on,
        "notes": tuple(filter(None, notes)),
        "run_names": tuple(training.name for training in trainings),
        "series": tuple(series_of(job, cell.method) for job in scorings),
        "scored_on": images_key(images),
        "sees_truth": measurement.sees_truth,
    }
    for training in trainings[:1]:
        scored["training_edition"] = edition_label(training.spec.data.split)
        scored["init"] = Path(training.spec.card.init or "").name
        scored["changes"] = ", ".join(f"{key.replace('_', ' ')} {_plain(v)}" for key, v in training.changes.items())
    return facts.model_copy(update=scored)


def as_failed(facts: CellFacts, reason: str) -> CellFacts:
    place = facts.model_dump(include={"table_name", "row", "dataset", "metric", "method", "longer_run_of", "published"})
    return CellFacts(**place, origin=Origin.FAILED, notes=(reason,))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return " + ".join(f"{weight:g} {term}" for term, weight in value.items() if weight)
    return "/".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

"""What a cell says besides its value. It follows from the plan alone, and joins the values when they are gathered."""

from derainbench.datasets.editions import edition_label
from derainbench.datasets.store import title
from derainbench.measure.seen import leaky_note
from derainbench.methods.origins import Origin
from derainbench.plan.cells import PlannedCell
from derainbench.plan.images import ScoredImages
from derainbench.plan.jobs import Evaluation, Job, Scoring, Training
from derainbench.report.record import CellFacts, ImageFacts


def file_of(job: Job) -> str:
    return job.output.relative_to(job.results).as_posix()


def series_of(job: Scoring, method: str) -> str:
    """The filters are all timed by one job."""
    return job.name if isinstance(job, Evaluation) else f"{job.name}_{method}"


def images_key(images: ScoredImages) -> str:
    return f"{images.name}_{images.digest}"


def image_facts(images: ScoredImages) -> ImageFacts:
    return ImageFacts(title=images.title, count=len(images.pairs), digest=images.digest, edition=images.edition)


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
    notes = [measurement.note, *(_training_notes(trainings, cell) if trainings else []), images.note]
    if cell.leaky_images:
        notes.append(leaky_note(cell.leaky_images))
    if images.edition and images.split.name == "test":
        notes.append(f"{images.title} is {images.edition}")
    scored = {
        "trained_on": measurement.trained_on,
        "notes": tuple(filter(None, notes)),
        "run_names": tuple(training.name for training in trainings),
        "series": tuple(series_of(job, cell.method) for job in scorings),
        "scored_on": images_key(images),
    }
    return facts.model_copy(update=scored)


def as_failed(facts: CellFacts, reason: str) -> CellFacts:
    place = facts.model_dump(include={"table_name", "row", "dataset", "metric", "method", "longer_run_of", "published"})
    return CellFacts(**place, origin=Origin.FAILED, notes=(reason,))


def _training_notes(trainings: list[Training], cell: PlannedCell) -> list[str]:
    training, notes = trainings[0], []
    data = training.spec.data
    if edition := edition_label(data.split):
        notes.append(f"the training set is {edition}")
    if cell.paper_training_set not in (None, data.split.dataset):
        notes.append(f"the paper trains on {title(str(cell.paper_training_set))}")
    if changed := training.changes:
        notes.append("changed: " + ", ".join(f"{key.replace('_', ' ')} {_plain(v)}" for key, v in changed.items()))
    if data.left_out:
        notes.append(f"{len(data.left_out)} training images that show test scenes are left out")
    notes.append(f"{len(trainings)} seeds" if len(trainings) > 1 else "one seed, so the interval is over scenes alone")
    return notes


def _plain(value: object) -> str:
    return "/".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

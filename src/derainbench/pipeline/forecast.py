"""What a scale has left to do, and about how long that will take on this machine."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from derainbench.measure.cost import median_seconds
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import PLAIN_PROTOCOLS, fidelity
from derainbench.ops.tensors import best_device
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Evaluation, Job, Training
from derainbench.support.gpus import visible_gpus
from derainbench.support.parallel import usable_cores
from derainbench.training.batches import DecodedPairs
from derainbench.training.progress import pixels_done
from derainbench.training.steps import Learner

_START_UP_SECONDS = 3
_PROBE_SIDE = 192
# A CPU's time is in proportion to pixels from here on, and a paper's whole batch might not fit its memory.
_CPU_PROBE_PIXELS = 40_000
_NETWORK = {"network", "arguments"}


@dataclass(frozen=True)
class Forecast:
    waiting: dict[Job, float]  # the seconds of each training and evaluation
    done: int
    timings: int  # that wait; each takes some seconds
    at_once: int

    @property
    def seconds(self) -> float:
        times = self.waiting.values()
        return max([sum(times) / self.at_once, *times])


def forecast(plan: Plan) -> Forecast:
    settings, rates = plan.settings, dict[str, float]()
    long_jobs = [job for job in plan.jobs if isinstance(job, Training | Evaluation)]
    waiting: dict[Job, float] = {job: _seconds(job, rates) for job in long_jobs if not job.output.exists()}
    timings = sum(not job.output.exists() for job in plan.jobs) - len(waiting)
    gpus = len(visible_gpus()) if settings.gpu else 0
    return Forecast(waiting, len(long_jobs) - len(waiting), timings, gpus or max(1, usable_cores() // settings.threads))


def _seconds(job: Training | Evaluation, rates: dict[str, float]) -> float:
    """`rates` keeps the seconds for a pixel, so that jobs with one network are timed once."""
    if isinstance(job, Training):
        key = job.spec.card.model_dump_json(include={*_NETWORK, "recipe"})
        pixels = job.spec.recipe.pixels - pixels_done(job.spec, job.output.parent)
        measure = partial(_training_rate, job)
    else:
        key = card.model_dump_json(include=_NETWORK) if (card := job.subject.card) else ""
        pixels, measure = _pixels(job), partial(_scoring_rate, card)
    if key not in rates:
        rates[key] = measure()
    return _START_UP_SECONDS + pixels * rates[key]


def _warm_seconds(work: Callable[[], object]) -> float:
    work()
    return median_seconds(work, 0.3)


def _training_rate(training: Training) -> float:
    run, device = training.spec, best_device()
    _, patch, batch = run.recipe.stages[0]
    if device.type == "cpu":
        batch = max(1, min(batch, _CPU_PROBE_PIXELS // patch**2))
    probe = run.recipe.model_copy(update={"iterations": [1], "patch": [patch], "batch": [batch], "learning_rate": 1e-9})
    learner = Learner(run.card, probe, run.seed, device)
    with DecodedPairs(run.data.training[:4], Path(tempfile.gettempdir())) as pairs:
        return _warm_seconds(partial(learner.step, 0, learner.sampler(pairs))) / probe.pixels


def _scoring_rate(card: Card | None) -> float:
    image = np.random.default_rng(0).integers(0, 256, (_PROBE_SIDE, _PROBE_SIDE, 3), np.uint8)
    restore = Restorer(build_network(card).to(best_device()), card.tiling) if card else np.copy

    def score() -> object:
        restored = restore(image)
        return [fidelity(restored, image, protocol) for protocol in PLAIN_PROTOCOLS]

    return _warm_seconds(score) / _PROBE_SIDE**2


def _pixels(evaluation: Evaluation) -> int:
    split, wanted = evaluation.images.split, set(evaluation.images.pairs)
    return int(split.survey.sizes[[pair in wanted for pair in split.pairs]].prod(axis=1).sum())

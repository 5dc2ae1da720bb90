"""What a scale has left to do, and about how long that will take on this machine."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from derainbench.datasets.splits import Split
from derainbench.measure.cost import median_seconds
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import PLAIN_PROTOCOLS, fidelity
from derainbench.ops.tensors import best_device
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Evaluation, Job, Training
from derainbench.support.gpus import check_given_gpu, visible_gpus
from derainbench.support.parallel import usable_cores
from derainbench.training.loading import temporary_pairs
from derainbench.training.prefetching import prefetched
from derainbench.training.progress import pixels_done
from derainbench.training.steps import Learner

_START_UP_SECONDS = 3
_PROBE_SIDE = 192
_PROBE_PAIRS = 2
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
    if settings.gpu:
        check_given_gpu(in_workflow=True)
    device = best_device() if settings.gpu else torch.device("cpu")
    long_jobs = [job for job in plan.jobs if isinstance(job, Training | Evaluation)]
    waiting: dict[Job, float] = {job: _seconds(job, rates, device) for job in long_jobs if not job.output.exists()}
    timings = sum(not job.output.exists() for job in plan.jobs) - len(waiting)
    gpus = len(visible_gpus()) if settings.gpu else 0
    return Forecast(waiting, len(long_jobs) - len(waiting), timings, gpus or max(1, usable_cores() // settings.threads))


def _seconds(job: Training | Evaluation, rates: dict[str, float], device: torch.device) -> float:
    """`rates` keeps the seconds for a pixel, so that jobs with one network are timed once."""
    if isinstance(job, Training):
        key = job.spec.card.model_dump_json(include={*_NETWORK, "recipe"})
        pixels = job.spec.recipe.pixels - pixels_done(job.spec, job.output.parent)
        measure = partial(training_rate, job.spec.card, job.spec.recipe, job.spec.data.split, device)
    else:
        key = card.model_dump_json(include=_NETWORK) if (card := job.subject.card) else ""
        pixels, measure = _pixels(job), partial(_scoring_rate, card, device)
    if key not in rates:
        rates[key] = measure()
    return _START_UP_SECONDS + pixels * rates[key]


def _warm_seconds(work: Callable[[], object]) -> float:
    work()
    return median_seconds(work, 0.3)


def training_rate(card: Card, recipe: Recipe, split: Split, device: torch.device) -> float:
    """The seconds for a pixel, in the recipe's first stage."""
    _, patch, batch = recipe.stages[0]
    if device.type == "cpu":
        batch = max(1, min(batch, _CPU_PROBE_PIXELS // patch**2))
    stage = {"iterations": [sys.maxsize], "patch": [patch], "batch": [batch], "learning_rate": 1e-9, "warm_up": 0}
    learner = Learner(card, recipe.model_copy(update=stage), 0, device)
    # How a patch is filtered depends on the epoch, so the steps are those of the run's middle one.
    epoch = sum(length * size for length, _, size in recipe.stages) // (2 * len(split.pairs))
    with temporary_pairs(split, _PROBE_PAIRS) as pairs, prefetched(learner.sampler(pairs), device) as sampler:
        iterations = itertools.count(epoch * len(pairs.sizes) // batch)
        return _warm_seconds(lambda: learner.step(next(iterations), sampler)) / (batch * patch**2)


def _scoring_rate(card: Card | None, device: torch.device) -> float:
    image = np.random.default_rng(0).integers(0, 256, (_PROBE_SIDE, _PROBE_SIDE, 3), np.uint8)
    restore = Restorer(build_network(card).to(device), card.tiling) if card else np.copy

    def score() -> object:
        restored = restore(image)
        return [fidelity(restored, image, protocol) for protocol in PLAIN_PROTOCOLS]

    return _warm_seconds(score) / _PROBE_SIDE**2


def _pixels(evaluation: Evaluation) -> int:
    split, wanted = evaluation.images.split, set(evaluation.images.pairs)
    return int(split.survey.sizes[[pair in wanted for pair in split.pairs]].prod(axis=1).sum())

"""What a scale has left to do, and about how long that will take on this machine."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from derainbench.measure.cost import median_seconds
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.tensor_files import DamagedFile, read_tensors
from derainbench.methods.tiling import Restorer
from derainbench.metrics.fidelity import PROTOCOLS, fidelity
from derainbench.ops.tensors import best_device
from derainbench.plan.graph import Plan
from derainbench.plan.measurements import Evaluation, Training
from derainbench.support.gpus import visible_gpus
from derainbench.support.parallel import usable_cores
from derainbench.training.batches import DecodedPairs
from derainbench.training.folder import RunFolder
from derainbench.training.steps import Learner

_START_UP_SECONDS = 3
_PROBE_SIDE = 192
# A CPU's time is in proportion to pixels from here on, and a paper's whole batch might not fit its memory.
_CPU_PROBE_PIXELS = 40_000


@dataclass(frozen=True)
class Job:
    rule: str
    name: str
    seconds: float


@dataclass(frozen=True)
class Forecast:
    waiting: list[Job]  # trainings and evaluations
    done: int
    timings: int  # that wait; each takes some seconds
    at_once: int

    @property
    def seconds(self) -> float:
        times = [job.seconds for job in self.waiting]
        return max([sum(times) / self.at_once, *times])


def forecast(plan: Plan) -> Forecast:
    settings = plan.settings
    torch.set_num_threads(settings.threads)
    rates: dict[tuple[str, str], float] = {}

    def rate(rule: str, card: Card | None, fields: set[str], measure: Callable[[], float]) -> float:
        key = rule, card.model_dump_json(include={"network", "arguments", *fields}) if card else ""
        if key not in rates:
            rates[key] = measure()
        return rates[key]

    waiting, done, timings = [], 0, 0
    for rule, job in plan.sources.jobs():
        if not isinstance(job, Training | Evaluation):
            timings += not job.output.exists()
        elif job.output.exists():
            done += 1
        else:
            if isinstance(job, Training):
                seconds = _pixels_left(job) * rate(rule, job.run.card, {"recipe"}, partial(_training_rate, job))
            else:
                seconds = _pixels(job) * rate(rule, job.subject.card, set(), partial(_scoring_rate, job.subject.card))
            waiting.append(Job(rule, job.key, _START_UP_SECONDS + seconds))
    at_once = len(visible_gpus()) * settings.gpu or max(1, usable_cores() // settings.threads)
    return Forecast(waiting, done, timings, at_once)


def _warm_seconds(work: Callable[[], object]) -> float:
    work()
    return median_seconds(work, 0.3)


def _training_rate(training: Training) -> float:
    run, device = training.run, best_device()
    _, patch, batch = run.recipe.stages[0]
    if device.type == "cpu":
        batch = max(1, min(batch, _CPU_PROBE_PIXELS // patch**2))
    probe = run.recipe.model_copy(update={"iterations": [1], "patch": [patch], "batch": [batch], "learning_rate": 1e-9})
    learner = Learner(run.card, probe, run.seed, device)
    with DecodedPairs(run.data.training[:4], Path(tempfile.gettempdir())) as pairs:
        return _warm_seconds(partial(learner.step, 0, learner.sampler(pairs))) / probe.pixels


def _pixels_left(training: Training) -> int:
    try:
        path = RunFolder(training.folder, training.run.digest).checkpoint
        done = read_tensors(path)[1]["progress"]["iteration"] if path.exists() else 0
    except DamagedFile:
        done = 0
    left = 0
    for iterations, patch, batch in training.run.recipe.stages:
        left, done = left + max(0, iterations - done) * batch * patch**2, max(0, done - iterations)
    return left


def _scoring_rate(card: Card | None) -> float:
    image = np.random.default_rng(0).integers(0, 256, (_PROBE_SIDE, _PROBE_SIDE, 3), np.uint8)
    restore = Restorer(build_network(card).to(best_device()), card.tiling) if card else np.copy

    def score() -> object:
        restored = restore(image)
        return [fidelity(restored, image, protocol) for protocol in PROTOCOLS]

    return _warm_seconds(score) / _PROBE_SIDE**2


def _pixels(evaluation: Evaluation) -> int:
    split, wanted = evaluation.images.split, set(evaluation.images.pairs)
    return int(split.survey.sizes[[pair in wanted for pair in split.pairs]].prod(axis=1).sum())

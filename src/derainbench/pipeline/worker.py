"""Runs one job of the workflow: `python -m derainbench.pipeline.worker CONFIG_JSON RULE NAME`.

A job plans again from the config. If its name no longer has the same digest, something was edited while the
workflow ran, and it stops rather than store a new result under an old name.
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from derainbench.measure.evaluation import evaluate
from derainbench.plan.graph import Plan
from derainbench.plan.measurements import FORMAT, Costing, Evaluation, FilterTiming, TestImages, Training
from derainbench.plan.sources import job_name
from derainbench.report.record import SCORE_COLUMNS
from derainbench.support.errors import UserError, run_reporting_errors
from derainbench.support.files import write_atomically, write_json
from derainbench.support.gpus import own_gpu
from derainbench.support.tidy import write_csv


def _check_unchanged(planned: str | None, name: str) -> None:
    if planned != name:
        raise UserError(f"{name}: the settings, data or code changed while the workflow ran. Run it again.")


def _use_threads(count: int, with_torch: bool = True) -> None:
    import cv2

    cv2.setNumThreads(count)
    if with_torch:
        import torch

        torch.set_num_threads(count)


def _train(plan: Plan, training: Training) -> None:
    from derainbench.training.loop import train

    _use_threads(training.run.threads)
    train(training.run, training.folder, plan.settings.checkpoint_seconds)


def _describe(images: TestImages) -> dict[str, Any]:
    return {"format": FORMAT, "dataset": images.name, "data_digest": images.digest, "edition": images.edition}


def _evaluate(plan: Plan, job: Evaluation) -> None:
    subject, images, run = job.subject, job.images, job.training and job.training.run
    _use_threads(plan.settings.threads, with_torch=subject.card is not None)
    shutil.rmtree(job.folder / "samples", ignore_errors=True)
    rows, tiled = evaluate(subject, images.pairs, images.split.scenes, job.with_biqi, job.folder / "samples")
    labels = {"method": job.label, "origin": subject.origin, "trained_on": job.trained_on, "seed": run and run.seed}
    write_json(job.record, _describe(images) | labels | {"run": run and run.name, "tiled": tiled})
    write_csv(job.output, SCORE_COLUMNS, [labels | {"dataset": images.name} | row for row in rows])


def _cost(plan: Plan, job: Costing) -> None:
    from derainbench.measure.cost import measure_cost

    _use_threads(job.threads)
    write_json(job.output, {"format": FORMAT} | measure_cost(job.card, seconds=job.seconds))


def _time_filters(plan: Plan, job: FilterTiming) -> None:
    import torch

    from derainbench.measure.filter_timing import time_filters
    from derainbench.support.machine import describe_machine

    _use_threads(job.threads)
    labels = {"origin": "computed", "dataset": job.images.name, "protocol": "time", "metric": "seconds"}
    rows = [labels | row for row in time_filters(job.images.pairs, job.images.split.scenes)]
    write_json(job.record, _describe(job.images) | {"machine": describe_machine(torch.device("cpu"))})
    write_csv(job.output, SCORE_COLUMNS, rows)


def _publish(plan: Plan, name: str) -> None:
    from derainbench.report.publishing import publish

    key = name.partition(".")[0]
    for stamp in (plan.results / ".stamps").glob(f"{key}.*"):
        stamp.unlink()
    publication = plan.publication(key)
    _check_unchanged(publication.stamp.name if publication else None, name)
    assert publication is not None
    publish(plan, publication)
    write_atomically(publication.stamp, "")


_MEASURE: dict[str, Callable[[Plan, Any], None]] = {
    "train": _train,
    "evaluate": _evaluate,
    "cost": _cost,
    "time_filters": _time_filters,
}


def run_job(plan: Plan, rule: str, name: str) -> None:
    if rule == "publish":
        return _publish(plan, name)
    product = plan.sources.find(rule, name)
    _check_unchanged(job_name(product) if product else None, name)
    _MEASURE[rule](plan, product)


def main(config: str, rule: str, name: str) -> None:
    plan, name = Plan(json.loads(config)), Path(name).name
    with own_gpu(plan.uses_gpu(rule, name)):
        run_job(plan, rule, name)


if __name__ == "__main__":
    run_reporting_errors(lambda: main(*sys.argv[1:]))

"""Starts each worker as a fork of one process that has done the imports. Those take longer than most short jobs."""

import multiprocessing
import os
from collections.abc import Iterable
from multiprocessing.connection import Connection

from derainbench.pipeline import worker
from derainbench.plan.jobs import Job
from derainbench.report.publications import Publication

_CONTEXT = multiprocessing.get_context("forkserver")
# A fork imports the parent's main module again, which is Snakemake's.
_FOR_ALL = ["snakemake.cli", "derainbench.pipeline.launching"]
_FOR_NETWORKS = ["derainbench.training.loop", "derainbench.measure.cost", "derainbench.scan", "torch._dynamo"]
_FOR_PUBLICATIONS = ["derainbench.report.rebuilding", "derainbench.report.gathering", "matplotlib.backends.backend_agg"]


def prepare_workers(jobs: Iterable[Job], threads: int) -> None:
    """Must come before the first launch."""
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)))
    modules = list(_FOR_ALL)
    for job in jobs:
        modules += _FOR_PUBLICATIONS if isinstance(job, Publication) else _FOR_NETWORKS if job.runs_network else []
    _CONTEXT.set_forkserver_preload(list(dict.fromkeys(modules)))


def launch(output: str) -> None:
    """Returns when the worker has ended, whether or not it succeeded."""
    # A signal may end the fork server while a training still saves its work, so wait for the worker itself.
    ended, held = _CONTEXT.Pipe(duplex=False)
    with ended:
        with held:
            (process := _CONTEXT.Process(target=_work, args=(output, held))).start()
        ended.poll(None)
    process.join()


def _work(output: str, _held: Connection) -> None:
    worker.main(output)

"""What the Snakefile needs: a plan's jobs as paths, and what happens before and after a run."""

import logging
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from derainbench.pipeline.launching import launch, prepare_workers
from derainbench.pipeline.orders import SCRATCH, write_orders
from derainbench.pipeline.progress import JOB_FAILED, Progress, duration
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Job
from derainbench.report.folder import PAGE, open_results
from derainbench.report.publications import Publication, publications_of
from derainbench.support.digests import digest


class Workflow:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.plan = Plan(config)
        self.publications = publications_of(self.plan)
        self.results = _without_braces(self.plan.results)
        self._jobs = {self.path(job.output): job for job in [*self.plan.jobs, *self.publications]}
        self._by_name = {job.name: job for job in self.plan.jobs}
        self._waiting: list[Job] = []
        self._started = time.monotonic()

    def path(self, path: Path) -> str:
        """As Snakemake knows it."""
        return str(self.results / path.relative_to(self.plan.results))

    def outputs_of(self, job: Job) -> list[str]:
        return list(map(self.path, [*job.files, job.output] if isinstance(job, Publication) else [job.output]))

    def inputs_of(self, job: Job | str) -> list[str]:
        """A name may be unknown on a cluster's node, since a timing's holds the machine that planned it."""
        found = self._by_name.get(job) if isinstance(job, str) else job
        return [path for needed in (found.needs if found else ()) for path in self.outputs_of(needed)]

    def gpus_for(self, name: str) -> int:
        return int(name in self._by_name and self._wants_gpu(self._by_name[name]))

    def start(self, outputs: Iterable[str], terminal: logging.Handler | None) -> None:
        """`outputs` are those of the jobs that wait. Snakemake is about to delete the ones that exist."""
        waiting = {output: self._jobs[output] for output in map(str, outputs) if output in self._jobs}
        self._waiting = list(waiting.values())
        files = [path for job in self._waiting if isinstance(job, Publication) for path in job.files]
        open_results(self.plan.results).check(files)
        for job in self._waiting:
            job.failure_note.unlink(missing_ok=True)
        write_orders({output: (job, self._wants_gpu(job)) for output, job in waiting.items()})
        prepare_workers(self._waiting, self.plan.settings.threads)
        if terminal:
            labels = {output: _label(job) for output, job in waiting.items()}
            terminal.addFilter(Progress(labels))

    def run(self, output: str) -> None:
        launch(output)
        if not Path(output).exists():
            raise WorkflowError(JOB_FAILED)

    def finish(self) -> str:
        """Publishes what a failed job has held up, and returns the closing summary."""
        for publication in self.publications:
            if publication in self._waiting and _is_held_up(publication):
                launch(self.path(publication.output))
        done = sum(job.output.exists() for job in self._waiting)
        lines = [f"{done} of {len(self._waiting)} jobs done in {duration(time.monotonic() - self._started)}."]
        if failed := [job for job in self._waiting if job.failure_note.exists()]:
            lines += [f"{len(failed)} failed:", *(f"    {job.failure}" for job in failed)]
            lines.append('Their cells read "failed". The same command tries them again.')
        page = self.plan.results / PAGE
        start = f"; start with {page}" if self.publications[-1] in self._waiting and page.exists() else ""
        return "\n".join([*lines, f"The results are in {self.plan.results}{start}"])

    def _wants_gpu(self, job: Job) -> bool:
        return self.plan.settings.gpu and job.runs_network


def _label(job: Job) -> str:
    return f"write {job.key}" if isinstance(job, Publication) else f"{job.rule} {job.key}"


def _is_held_up(publication: Publication) -> bool:
    """It lacks nothing but the results of failed jobs."""
    lacking = [job for job in publication.needs if not job.output.exists()]
    is_settled = all(_is_held_up(job) if isinstance(job, Publication) else job.failure for job in lacking)
    return bool(lacking) and is_settled and not publication.failure_note.exists()


def _without_braces(results: Path) -> Path:
    """Snakemake reads braces in a path as a wildcard, so it gets a link to such a folder."""
    if not {"{", "}"} & set(str(results)):
        return results
    results.mkdir(parents=True, exist_ok=True)
    if not (link := SCRATCH / f"results-{digest(str(results.resolve()))}").is_symlink():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        link.symlink_to(results.resolve())
    return link

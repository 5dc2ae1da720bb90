"""Runs a plan's jobs in this process, which saves each its start-up."""

from derainbench.pipeline.worker import run_job
from derainbench.plan.graph import Plan
from derainbench.report.publications import publications_of


def run_jobs(config, publish=None):
    plan = Plan(config)
    for job in plan.jobs:
        if not job.output.exists():
            run_job(job)
    for publication in publications_of(plan):
        if publish is None or publication.key in publish:
            run_job(publication)

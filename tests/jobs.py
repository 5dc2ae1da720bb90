"""Runs a plan's jobs in this process, which saves each its start-up."""

from derainbench.pipeline.worker import run_job
from derainbench.plan.graph import Plan
from derainbench.plan.sources import job_name


def run_jobs(config, publish=None):
    plan = Plan(config)
    for rule, product in plan.sources.jobs():
        if not product.output.exists():
            run_job(plan, rule, job_name(product))
    for publication in plan.publications():
        if publish is None or publication.key in publish:
            run_job(plan, "publish", publication.stamp.name)

"""Commands on the whole workflow."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from derainbench.cli.common import parse_assignments, print_columns
from derainbench.support.locations import PROJECT

ScaleName = Annotated[str, Option(help="demo, cpu, long, paper, or the path of a scale file.")]
Output = Annotated[Path | None, Option("--output", "-o", help="By default, results/<scale>.")]


def reproduce(context: typer.Context, scale: ScaleName = "demo", output: Output = None) -> None:
    """Run the workflow in this folder. Further arguments go to Snakemake."""
    from derainbench.support.digests import digest
    from derainbench.support.files import write_json
    from derainbench.support.parallel import usable_cores

    # A file, since a user's --config would replace ours; and here, where a cluster's jobs can read it.
    config = {"scale": scale} | ({"results": str(output)} if output else {})
    write_json(path := Path(".snakemake", f"derainbench-{digest(config)}.json"), config)
    options = ["--configfile", str(path), "--snakefile", str(PROJECT / "Snakefile"), f"--cores={usable_cores()}"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *context.args])


def plan(
    scale: ScaleName = "demo",
    config: Annotated[list[str] | None, Option(help="KEY=VALUE, as for Snakemake. May be repeated.")] = None,
    output: Output = None,
) -> None:
    """Before a long run: the missing data, the jobs, and their time from a few measured steps."""
    from derainbench.pipeline.progress import duration
    from derainbench.plan.graph import Plan
    from derainbench.support.process import use_threads

    changes = parse_assignments("--config", config) | ({"results": output} if output else {})
    planned = Plan({"scale": scale} | changes | {"require_data": False})
    if not planned.settings.synthetic and (commands := planned.missing_data()):
        print("Missing data, whose jobs are not counted below:", *commands, sep="\n    ")

    from derainbench.pipeline.forecast import forecast

    use_threads(planned.settings.threads)
    ahead = forecast(planned)
    jobs = [[job.rule, job.key, f"{seconds / 60:.1f}"] for job, seconds in ahead.waiting.items()]
    print_columns([["rule", "job", "minutes"], *jobs])
    print(f"{len(jobs)} jobs wait and {ahead.done} are done.", end=" ")
    print(f"With {ahead.at_once} at once, they take about {duration(ahead.seconds)} here.")
    print(f"{ahead.timings} timings, and the tables and figures, add some seconds each.")


def report(
    results: Annotated[Path, Argument(help="A folder with record.json and scores.csv, such as results/recorded.")],
    output: Annotated[Path | None, Option("--output", "-o", help="By default, the same folder.")] = None,
) -> None:
    """Rebuild the tables, claims and report from per-image scores, with no data and no training."""
    from derainbench.report.rebuilding import rebuild

    print(rebuild(results, output or results))

"""Real processes, and a scale small enough to run many times."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from derainbench.support.locations import PROJECT
from derainbench.support.schema import merged
from derainbench.support.tidy import read_csv

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile"), "--cores", "8"]
DERAINBENCH = [sys.executable, "-m", "derainbench"]
TINY_SCALE = {
    "extends": "demo",
    "tables": "gsderainnet_table4",
    "methods": "gsderainnet",
    "gpu": False,
    "timing_seconds": 0.001,
    "overrides": {"gsderainnet": {"arguments": {"depth": 2}, "recipe": {"iterations": 6}}},
}


def write_tiny_scale(recipe=(), **settings):
    changes = settings | {"overrides": {"gsderainnet": {"recipe": dict(recipe)}}}
    Path("tiny.yaml").write_text(json.dumps(merged(TINY_SCALE, changes)))
    return ["--config", "scale=tiny.yaml"]


def run(*command, fails=False, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert bool(result.returncode) == fails, result.stdout + result.stderr
    return result.stdout + result.stderr


def start(*command):
    with Path("output.log").open("a") as log:
        return subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, start_new_session=True)


def wait_until(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, Path("output.log").read_text()
        time.sleep(0.001)


def kill_with_children(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def logged_iteration(pattern):
    return max((int(row["iteration"]) for log in Path().glob(pattern) for row in read_csv(log)), default=0)


def measured(results):
    rows = read_csv(Path(results) / "cells.csv")
    return {(r["paper"], r["table"], r["row"], r["dataset"], r["metric"]): r["measured"] for r in rows if r["measured"]}

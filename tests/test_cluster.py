import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from jobs import run_jobs
from processes import SNAKEMAKE, logged_iteration, measured, run, start, wait_until, write_tiny_scale

from derainbench.support.locations import PROJECT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("sbatch"), reason="needs slurm-wlm and munge")]


@pytest.fixture
def cluster(monkeypatch):
    script = PROJECT / "scripts" / "local-slurm"
    with tempfile.TemporaryDirectory() as folder:  # short, for munge's socket
        try:
            subprocess.run([script, "start", folder], check=True)
            monkeypatch.setenv("PATH", f"{folder}/bin", prepend=os.pathsep)
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


def test_a_cancelled_job_resumes_and_gives_the_cells_of_a_local_run(cluster):
    scale = write_tiny_scale({"iterations": 1500})
    without_accounting = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    quick = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
    profile = ["--profile", PROJECT / "workflow/profiles/slurm", *without_accounting, *quick]
    process = start(*SNAKEMAKE, "cells", *profile, *scale)

    wait_until(lambda: logged_iteration("results/tiny/runs/*/log.csv") >= 100, process)
    run("scancel", "--user", os.getuid())
    assert process.wait(900) == 0, Path("output.log").read_text()

    assert "CANCELLED" in Path("output.log").read_text()
    run_jobs({"scale": "tiny.yaml", "results": "local"}, publish=["cells"])
    assert measured("results/tiny") == measured("local") != {}

import os
import sys
from pathlib import Path

import pytest
from processes import start, wait_until

from derainbench.support.gpus import visible_gpus

JOB = """
import os, pathlib, sys, time
from derainbench.support.gpus import own_gpu
with own_gpu(True):
    pathlib.Path(f"gpus/{sys.argv[1]}-{os.environ['CUDA_VISIBLE_DEVICES']}").touch()
    time.sleep(60)
"""


@pytest.mark.parametrize(("value", "gpus"), [("", []), ("-1", []), ("2, 0", ["2", "0"]), ("1,-1,3", ["1"])])
def test_visible_gpus_are_read_as_cuda_reads_them(monkeypatch, value, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", value)
    assert visible_gpus() == gpus


def test_each_job_gets_its_own_gpu_and_a_killed_job_frees_it(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    Path("gpus").mkdir()
    jobs = []
    try:
        for name in "abc":
            jobs.append(start(sys.executable, "-c", JOB, name))
            if name == "c":
                jobs[1].kill()
            wait_until(lambda: len(os.listdir("gpus")) == len(jobs), jobs[-1])  # noqa: PTH208
    finally:
        for job in jobs:
            job.kill()
    assert {path.name for path in Path("gpus").iterdir()} == {"a-3", "b-5", "c-5"}

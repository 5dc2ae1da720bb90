import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from processes import run, start, wait_until
from trainings import small_set

from derainbench.pipeline.worker import run_job
from derainbench.support.errors import UserError
from derainbench.support.gpus import own_gpu, visible_gpus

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


@pytest.fixture
def machine(monkeypatch):
    """One with no GPU and no nvidia-smi, whose device files lie in the working folder."""
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if not k.startswith(("CUDA", "SLURM"))})
    monkeypatch.setattr("shutil.which", lambda name: None)
    monkeypatch.setattr("derainbench.support.gpus._DEVICE_FILES", Path())
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)


@pytest.mark.parametrize("files", [[], ["nvidia2", "nvidiactl", "nvidia-uvm"]])
def test_without_nvidia_smi_no_gpu_is_hidden(machine, files):
    for name in files:
        Path(name).touch()
    assert visible_gpus() == (["0"] if files else [])
    with own_gpu(True):
        assert "CUDA_VISIBLE_DEVICES" not in os.environ
    with own_gpu(False):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == ""


@pytest.mark.parametrize(
    ("variable", "giver"),
    [("CUDA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES names"), ("SLURM_JOB_GPUS", "the cluster"), ("", "this machine")],
)
def test_train_stops_if_it_cannot_use_its_gpu_and_the_remedy_works(machine, cli, variable, giver):
    small_set()
    command = "train", "gsderainnet", "--data", "own", "--set", "recipe.iterations=1", "--set", "arguments.depth=2"
    if variable:
        os.environ[variable] = "0"
    else:
        Path("nvidia0").touch()
    assert re.search(f'{giver}.* a GPU, .*has no CUDA.*\n.*CUDA_VISIBLE_DEVICES=""', cli(*command, fails=True))
    assert not Path("runs").exists()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert Path(cli(*command).strip()).is_file()


def test_a_job_notes_the_drivers_complaint_and_runs_without_a_gpu(machine, monkeypatch):
    def old_driver(*given, **options):
        raise RuntimeError("The NVIDIA driver on your system is too old\nand so on")

    runs = []
    job = SimpleNamespace(failure_note=Path("note"), is_current=lambda: True, run=lambda: runs.append(1))
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "ones", old_driver)
    run_job(job, wants_gpu=True)
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    with pytest.raises(UserError):
        run_job(job, wants_gpu=True)
    assert re.search("too old\n.*gpu=false", Path("note").read_text())
    run_job(job, wants_gpu=False)
    assert len(runs) == 2


FORK_SERVER = """
import importlib, traceback, torch
torch.backends.cuda.is_built = torch.cuda._is_compiled = lambda: True  # to take the branches of a CUDA build
torch._C._cuda_getCurrentRawStream = None
def note(*given, **options):
    print(*traceback.format_stack(limit=4))
    return 0
for name in ("is_available", "device_count", "_lazy_init", "current_device"):
    setattr(torch.cuda, name, note)
for name in ("is_available", "device_count", "current_accelerator"):
    setattr(torch.accelerator, name, note)
from derainbench.pipeline import launching
for name in [*launching._FOR_ALL, *launching._FOR_NETWORKS, *launching._FOR_PUBLICATIONS]:
    importlib.import_module(name)
"""


def test_nothing_that_the_fork_server_imports_asks_for_a_gpu():
    """Even `is_available` starts the driver, which then fails in every fork and ignores its choice of GPU."""
    assert run(sys.executable, "-c", FORK_SERVER) == ""

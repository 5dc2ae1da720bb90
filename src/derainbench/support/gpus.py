"""Gives each job on a machine its own GPU. CUDA must start after the choice, so importing this imports no torch."""

import itertools
import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from derainbench.support.digests import digest
from derainbench.support.errors import UserError
from derainbench.support.locations import cache_folder

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_ALLOCATIONS = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
_DEVICE_FILES = Path("/dev")


def visible_gpus() -> list[str]:
    if _VISIBLE in os.environ:
        # As CUDA reads it: the list ends at the first entry that names no device.
        names = [name.strip() for name in os.environ[_VISIBLE].split(",")]
        return list(itertools.takewhile(lambda name: name.isdecimal() or name.startswith(("GPU-", "MIG-")), names))
    # A container may lack nvidia-smi, and a driver that is out of step with its library breaks it.
    usable = [path for path in _DEVICE_FILES.glob("nvidia[0-9]*") if os.access(path, os.R_OK | os.W_OK)]
    return _ask_driver("uuid") or [str(number) for number in range(len(usable))]


def gpu_models() -> list[str]:
    return sorted(set(_ask_driver("name"))) if visible_gpus() else []


def _ask_driver(field: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    listing = subprocess.run(command, capture_output=True, text=True)
    return [] if listing.returncode else listing.stdout.splitlines()


def check_given_gpu(in_workflow: bool) -> None:
    """Stops a process that was given a GPU and cannot use it. It would otherwise take days on a CPU."""
    if _VISIBLE in os.environ:
        giver = f"{_VISIBLE} names" if visible_gpus() else None
    elif any(map(os.environ.get, _ALLOCATIONS)):
        giver = "the cluster gave this job"
    else:
        giver = "this machine has" if visible_gpus() else None
    if giver and (cause := try_gpu()):
        # A cluster sets the variable anew for each job.
        remedy = "add gpu=false to the workflow's config" if in_workflow else f'run the command with {_VISIBLE}=""'
        raise UserError(f"{giver} a GPU, but PyTorch cannot use it: {cause}\nMend that or, to use the CPU, {remedy}")


def try_gpu() -> str | None:
    """Why PyTorch cannot run a kernel on a GPU, if it cannot. This starts CUDA."""
    import torch

    if not torch.backends.cuda.is_built():
        return f"its build, {torch.__version__}, has no CUDA. pytorch.org says how to install one that has."
    try:
        torch.ones(1, device="cuda").item()
    except Exception as error:  # A missing driver, an old one and a busy GPU each raise something else.
        return str(error).strip().partition("\n")[0]
    return None


@contextmanager
def own_gpu(wanted: bool) -> Iterator[None]:
    """Hides every GPU but one that no other job holds, waiting for one if need be."""
    if not wanted:
        os.environ[_VISIBLE] = ""
    if len(gpus := visible_gpus()) < 2:
        yield
        return
    for gpu in itertools.cycle(gpus):
        lock = FileLock(cache_folder() / "locks" / f"gpu-{digest(platform.node(), gpu)}")
        with suppress(Timeout):
            claim = lock.acquire(blocking=False)
            break
        time.sleep(0.05)
    with claim:
        os.environ[_VISIBLE] = gpu
        yield

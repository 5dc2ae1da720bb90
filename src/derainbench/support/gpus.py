"""Gives each job on a machine its own GPU. Imports no torch, which must start after the choice."""

import itertools
import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from derainbench.support.digests import digest
from derainbench.support.locations import cache_folder

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    if _VISIBLE in os.environ:
        # As CUDA reads it: the list ends at the first entry that names no device.
        names = [name.strip() for name in os.environ[_VISIBLE].split(",")]
        return list(itertools.takewhile(lambda name: name.isdecimal() or name.startswith(("GPU-", "MIG-")), names))
    return _ask_driver("uuid")


def gpu_models() -> list[str]:
    return sorted(set(_ask_driver("name"))) if visible_gpus() else []


def _ask_driver(field: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    listing = subprocess.run(command, capture_output=True, text=True)
    return [] if listing.returncode else listing.stdout.splitlines()


@contextmanager
def own_gpu(wanted: bool) -> Iterator[None]:
    """Hides every GPU but one that no other job holds, waiting for one if need be."""
    gpus = visible_gpus() if wanted else []
    if len(gpus) < 2:
        os.environ[_VISIBLE] = "".join(gpus)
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

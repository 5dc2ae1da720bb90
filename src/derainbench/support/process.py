"""Settings of the whole process. The command line and the worker make them; importing the library never does."""

import ctypes
import os
import platform
import sys
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def configure_process() -> None:
    from PIL import Image

    # Read when PyTorch is imported. By default a thread that waits for another spins for milliseconds, and where
    # another process is busy, it so keeps the core from the very thread that it waits for.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below the largest phone cameras; `images` has ours.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # A user's own network may import its neighbours while it runs.
    if platform.libc_ver()[0] == "glibc":
        # By default glibc hands each large tensor back to the kernel, and faulting it in takes a fifth of a pass.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 96 * 2**20)
        mallopt(_TRIM_THRESHOLD, 2**30)


def use_threads(count: int, with_torch: bool = True) -> None:
    import cv2

    cv2.setNumThreads(count)
    if with_torch:
        import torch

        torch.set_num_threads(count)

"""Keeps DVC's record of the data folder in step with imports."""

import subprocess
import sys
from pathlib import Path

from derainbench.support.errors import UserError
from derainbench.support.locations import data_folder

PIN = Path("data.dvc")


def is_tracked() -> bool:
    return Path(".dvc").is_dir() and PIN.exists() and data_folder().resolve() == Path("data").absolute()


def track() -> bool:
    """Adds the data folder to DVC's cache. Returns whether that changed the pin."""
    before = PIN.read_bytes()
    result = subprocess.run([sys.executable, "-m", "dvc", "add", "data"], capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"the import succeeded, but 'dvc add data' did not: {result.stderr.strip()}")
    return PIN.read_bytes() != before

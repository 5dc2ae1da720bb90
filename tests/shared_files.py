"""Real data and released weights, where a folder of them lies beside the checkout."""

import os
from pathlib import Path

import pytest

from derainbench.support.locations import PROJECT

SHARED = Path(os.environ.get("DERAINBENCH_SHARED") or PROJECT.parent / "shared")


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs {name} in a folder of real data beside the checkout")
    return SHARED / name

"""Which code made a result. It is recorded beside the result, and is no part of the result's name."""

import hashlib
import importlib.metadata
import json
import platform
import shutil
import subprocess
from functools import cache
from typing import Any

from derainbench.support.locations import PACKAGE, PROJECT

_LIBRARIES = ("derainbench", "torch", "numba", "numpy", "opencv-python-headless", "pillow")


@cache
def provenance() -> dict[str, Any]:
    installed = {name: next(iter(importlib.metadata.distributions(name=name)), None) for name in _LIBRARIES}
    versions = {name: found.version for name, found in installed.items() if found}
    return {
        "commit": _commit(),
        "kernels": kernel_digest(),
        "versions": versions | {"python": platform.python_version()},
    }


@cache
def kernel_digest() -> str:
    files = sorted(path for part in ("ops", "scan") for path in (PACKAGE / part).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _commit() -> str:
    """With "-dirty" if the code differs from it. Empty for a package that was built outside a checkout."""
    if (stamp := PACKAGE / "commit.json").exists():
        return str(json.loads(stamp.read_bytes()))
    if not (PROJECT / ".git").exists() or not shutil.which("git"):
        return ""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(PROJECT), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    head = git("rev-parse", "HEAD")
    return f"{head}-dirty" if git("status", "--porcelain", "--", str(PACKAGE)) else head

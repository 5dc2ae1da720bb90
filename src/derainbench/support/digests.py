"""Digests of settings and files. None depends on the host or on where the project lies."""

import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from derainbench.support.cache import recall, remember


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digests(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """SHA-256 of each file. A file is read again only if its size, inode or time stamps have changed."""
    memo_name = f"files/{digest(str(folder.resolve()))}"
    memo = json.loads(recall(memo_name) or b"{}")
    result, fresh = {}, {}
    for name in names:
        status = (folder / name).stat()
        stamp = [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]
        if name in memo and memo[name][:-1] == stamp:
            result[name] = memo[name][-1]
            continue
        result[name] = file_checksum(folder / name)
        # A second edit within the clock's resolution would leave the stamps unchanged.
        if time.time() - status.st_ctime > 2:
            fresh[name] = [*stamp, result[name]]
    if fresh:
        remember(memo_name, json.dumps(memo | fresh).encode())
    return result

"""Results that are slow to compute, kept between commands. A damaged entry counts as absent."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from derainbench.support.errors import UserError
from derainbench.support.files import write_atomically
from derainbench.support.locations import cache_folder

_CHECKSUM_BYTES = 32


def recall(name: str) -> bytes | None:
    with suppress(OSError):
        stored = (cache_folder() / name).read_bytes()
        if hashlib.sha256(content := stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
            return content
    return None


def remember(name: str, content: bytes) -> None:
    with suppress(UserError):  # A full cache costs time, and nothing else.
        write_atomically(cache_folder() / name, hashlib.sha256(content).digest() + content)


def cached(name: str, compute: Callable[[], bytes]) -> bytes:
    """`name` is a path below the cache folder, with a digest of all that the content depends on."""
    if (content := recall(name)) is None:
        remember(name, content := compute())
    return content


def cached_json(name: str, compute: Callable[[], Any]) -> Any:
    return json.loads(cached(name, lambda: json.dumps(compute()).encode()))

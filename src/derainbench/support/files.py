"""Writing files so that a crash leaves the old version or the new one, never a part."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from derainbench.support.errors import UserError


def as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_atomically(path: Path, content: bytes | str) -> None:
    """Only for a path that is ours by its name: scratch, or one with a digest. All others go through a `Ledger`."""
    partial = path.with_name(f".derainbench-{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(as_bytes(content))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def json_text(value: Any) -> str:
    return json.dumps(value, indent=1) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json_text(value))


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from error


def check_format(path: Path, found: object, newest: int) -> None:
    if found not in range(1, newest + 1):
        raise UserError(f"{path} has format version {found}; this derainbench reads versions up to {newest}")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Claims a folder for this process. The claim ends with the process, however it dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        claim = FileLock(folder / ".derainbench.lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"{folder} is in use by another derainbench command") from None
    with claim:
        for leftover in folder.glob(".derainbench-*.partial"):
            leftover.unlink()
        yield

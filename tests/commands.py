"""Helpers for tests that run commands as a user would."""

import shlex
from pathlib import Path


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def remedy(message):
    """The arguments of the command with which the message ends."""
    return shlex.split(message.strip().rpartition("derainbench ")[2])

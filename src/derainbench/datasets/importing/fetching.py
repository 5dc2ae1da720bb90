"""Downloads from a direct link or from one commit of a git repository."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from derainbench.datasets.catalogue import Download
from derainbench.support.errors import UserError
from derainbench.support.locations import cache_folder


@contextmanager
def fetched(source: Download) -> Iterator[Path]:
    """A temporary file or folder with the source's contents."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="download-", dir=cache_folder()) as folder:
        yield _checked_out(source, Path(folder)) if source.commit else _downloaded(source, Path(folder))


def _downloaded(source: Download, folder: Path) -> Path:
    name = Path(urlsplit(source.url).path).name or "download"
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(source.url, source.sha256, name, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot fetch {source.url}: {error}") from error


def _checked_out(source: Download, folder: Path) -> Path:
    """A sparse checkout asks for all of its files at once. Git checks each against the commit's hash."""
    commands = [
        ["init", "--quiet"],
        ["remote", "add", "--", "origin", source.url],
        ["sparse-checkout", "set", "--no-cone", *(f"/{path}" for path in source.paths or ["*"])],
        ["fetch", "--depth=1", "--filter=blob:none", "--", "origin", str(source.commit)],
        ["-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD"],
    ]
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    messages = None if sys.stderr.isatty() else subprocess.PIPE  # On a terminal, git shows its own progress.
    for command in commands:
        result = subprocess.run(["git", *command], cwd=folder, env=environment, stderr=messages, text=True)
        if result.returncode:
            reason = result.stderr or "see git's message above"
            raise UserError(f"cannot fetch {source.url} at {source.commit}: {reason.strip()}")
    return folder

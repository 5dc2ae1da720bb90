"""Downloads from a direct link or from one commit of a git repository."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from derainbench.datasets.catalogue import Source
from derainbench.support.errors import UserError
from derainbench.support.locations import cache_folder


@contextmanager
def fetched(source: Source) -> Iterator[Path]:
    """A temporary file or folder with the source's contents."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="download-", dir=cache_folder()) as folder:
        yield _checked_out(source, Path(folder)) if source.commit else _downloaded(source, Path(folder))


def _downloaded(source: Source, folder: Path) -> Path:
    name = Path(urlsplit(source.url).path).name or "download"
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(source.url, source.sha256, name, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot fetch {source.url}: {error}") from error


def _checked_out(source: Source, folder: Path) -> Path:
    """Git checks every file against the commit's hash."""
    commands = [
        ["init", "--quiet"],
        ["remote", "add", "--", "origin", source.url],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "--", "origin", str(source.commit)],
        ["-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD", "--", *(source.folders or ["."])],
    ]
    for command in commands:
        environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        result = subprocess.run(["git", *command], cwd=folder, env=environment, capture_output=True, text=True)
        if result.returncode:
            raise UserError(f"cannot fetch {source.url} at {source.commit}: {result.stderr.strip()}")
    return folder

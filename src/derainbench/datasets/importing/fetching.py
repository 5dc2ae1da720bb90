"""Downloads from a direct link or from one commit of a git repository."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from derainbench.datasets.catalogue import Download, catalogue
from derainbench.datasets.importing.finding import SetRequest
from derainbench.datasets.obtaining import obtainable
from derainbench.support.errors import UserError
from derainbench.support.locations import cache_folder


class CannotFetch(UserError):
    pass


@contextmanager
def fetched_request(
    name: str, mirror: Download | None, replace: bool, note: Callable[[str], None]
) -> Iterator[SetRequest]:
    """Downloads a set or an asset into a temporary folder, and gives the request that imports it from there."""
    entry, published = obtainable()[name], catalogue().get(name)
    if (source := mirror or entry.source) is None:
        raise CannotFetch(f"{entry.title} has no direct link.")
    truth_source = published.truth_source if published and not mirror else None
    if published and not (source.commit or source.sha256 or all(s.content_digest for s in published.splits.values())):
        note("no checksum is on record for this download, so only its layout and count are checked")
    # A mirror's commit or checksum is the user's own pin.
    pinned_only = not (mirror and (mirror.commit or mirror.sha256))

    with tempfile.TemporaryDirectory(prefix="download-", dir=cache_folder()) as temporary:

        def fetch(download: Download, folder_name: str) -> Path:
            note(f"fetching {download.url}")
            (folder := Path(temporary, folder_name)).mkdir()
            return _checked_out(download, folder) if download.commit else _downloaded(download, folder)

        request = partial(SetRequest, name, replace=replace, pinned_only=pinned_only)
        if published and truth_source:
            [split] = published.splits
            yield request(input=fetch(source, "input"), target=fetch(truth_source, "target"), published_split=split)
        else:
            yield request(fetch(source, "download"))


def _downloaded(source: Download, folder: Path) -> Path:
    name = Path(urlsplit(source.url).path).name or "download"
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(source.url, source.sha256, name, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise CannotFetch(f"cannot fetch {source.url}: {error}") from error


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
            raise CannotFetch(f"cannot fetch {source.url} at {source.commit}: {reason.strip()}")
    return folder

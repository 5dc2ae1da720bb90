"""Where things live."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from derainbench.support.errors import UserError

PACKAGE = Path(__file__).parents[1]
# The wheel carries the cards and the workflow inside the package; a checkout has them at its top.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]


def data_folder() -> Path:
    return Path(os.environ.get("DERAINBENCH_DATA") or "data").expanduser()


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    return _writable(Path(os.environ.get("DERAINBENCH_CACHE") or platformdirs.user_cache_path("derainbench")))


def state_folder() -> Path:
    return _writable(platformdirs.user_state_path("derainbench"))


def is_recorded(results: Path) -> bool:
    """Whether this is, or lies in, the committed record, where no command writes results."""
    return any(folder.parts[-2:] == ("results", "recorded") for folder in (results.resolve() / "_").parents)


def _writable(folder: Path) -> Path:
    """Containers and clusters often have a read-only home. The user's own temporary folder then serves."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if folder.is_dir() and os.access(folder, os.W_OK):
        return folder
    return private_folder(Path(tempfile.gettempdir()), "derainbench")


def private_folder(shared: Path, name: str) -> Path:
    """The user's own, in a folder where anyone could have made it first."""
    folder = shared / f"{name}-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & stat.S_IWOTH:
        raise UserError(f"{folder} is not yours alone. Set TMPDIR to a folder that is.")
    return folder

"""Getting files into the data folder: all of an import arrives, or none of it."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from derainbench.datasets.importing.archives import unpacked
from derainbench.images import image_files
from derainbench.support.digests import digest, file_checksum
from derainbench.support.errors import UserError
from derainbench.support.locations import cache_folder, data_folder
from derainbench.support.ownership import Ledger

_SCRATCH_PREFIX = ".derainbench-importing-"

Move = tuple[Path, Path]


class Workspace:
    """A scratch folder on the data folder's file system, where a rename is atomic."""

    def __init__(self, scratch: Path, owner: str) -> None:
        self._scratch, self.ledger = scratch, Ledger(data_folder(), f"data import: {owner}")

    def of(self, owner: str) -> Workspace:
        return Workspace(self._scratch, owner)

    def unpacked(self, source: Path) -> Path:
        return unpacked(source, Path(tempfile.mkdtemp(dir=self._scratch)))

    def staged(self, destination: Path) -> Path:
        """Where to prepare the file or folder that will become `destination`."""
        path = self._scratch / "staged" / destination.relative_to(data_folder())
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def install(self, destination: Path, replace: bool, emptied: Sequence[Path] = ()) -> None:
        """Moves the staged files into place, and removes the other images in the folders `emptied`.

        A file that is there already with the right content stays as it is, and so does not become ours.
        """
        staged = self.staged(destination)
        arrivals = list(_arrivals(staged, destination))
        images = (path for folder in emptied if folder.is_dir() for path in image_files(folder, recursive=True))
        obsolete = [path for path in images if not (staged / path.relative_to(destination)).exists()]
        leaving = [path for _, path in reversed(arrivals) if os.path.lexists(path)] + obsolete
        self.ledger.check(leaving)
        if leaving and not replace:
            raise already_holds_other_files(destination)

        files = [path for new, _ in arrivals for path in (new, *new.rglob("*")) if path.is_file()]
        self.ledger.enter({destination / path.relative_to(staged): file_checksum(path) for path in files})
        destination.parent.mkdir(parents=True, exist_ok=True)
        # All that is old leaves first, so not even a kill can leave a mixture that passes for a whole.
        discarded = Path(tempfile.mkdtemp(dir=self._scratch))
        _move_all([*((path, discarded / str(number)) for number, path in enumerate(leaving)), *arrivals])
        for folder in {path.parent for path in obsolete}:
            with suppress(OSError):  # It holds other files.
                os.removedirs(folder)


@contextmanager
def workspace(owner: str) -> Iterator[Workspace]:
    """One import at a time. It may replace only the files that an import with the same `owner` wrote."""
    data = data_folder()
    data.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "locks" / digest(str(data.resolve()))):
        for abandoned in data.glob(f"{_SCRATCH_PREFIX}*"):
            shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=data) as scratch:
            yield Workspace(Path(scratch), owner)


def already_holds_other_files(destination: Path) -> UserError:
    return UserError(f"{destination} already holds another import. Pass --replace to discard that.")


def _arrivals(staged: Path, destination: Path) -> Iterator[Move]:
    """A new folder arrives in one move. Files come after their sibling folders, so a manifest comes last."""
    if not os.path.lexists(destination):
        yield staged, destination
    elif staged.is_dir() and destination.is_dir():
        for child in sorted(staged.iterdir(), key=Path.is_file):
            yield from _arrivals(child, destination / child.name)
    elif not (staged.is_file() and destination.is_file() and file_checksum(staged) == file_checksum(destination)):
        yield staged, destination


def _move_all(moves: Sequence[Move]) -> None:
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise

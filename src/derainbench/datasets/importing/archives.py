"""Unpacks a zip or tar archive."""

import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from derainbench.support.errors import UserError

MAX_ARCHIVE_BYTES = 64 * 2**30


def unpacked(source: Path, scratch: Path) -> Path:
    """The source itself if it is a folder; otherwise the archive's contents, in a folder named after it."""
    if source.is_dir():
        return source
    if not source.exists():
        raise UserError(f"{source}: no such file or folder")
    target = scratch / (source.name.partition(".")[0] or "archive")
    target.mkdir(parents=True)
    try:
        if zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as zipped:
                _check_members(source, {member.filename: member.file_size for member in zipped.infolist()}, target)
                zipped.extractall(target)
        elif tarfile.is_tarfile(source):
            with tarfile.open(source) as tarred:
                _check_members(source, {member.name: member.size for member in tarred}, target)
                tarred.extractall(target, filter="data")
        else:
            raise UserError(f"{source} is not a folder, or a whole zip or tar archive; unpack it first")
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"cannot unpack {source}: {error}") from error
    return target


def _check_members(source: Path, sizes: dict[str, int], target: Path) -> None:
    for name in sizes:
        if not (target / name).resolve().is_relative_to(target.resolve()):
            raise UserError(f"{source} holds a path that leads outside it: {name}")
    room = min(MAX_ARCHIVE_BYTES, shutil.disk_usage(target).free)
    if (size := sum(sizes.values())) > room:
        raise UserError(f"{source} unpacks to {size / 2**30:.1f} GiB; the limit here is {room / 2**30:.1f} GiB")

"""Images on disk, from which a small region can be read quickly. All of them can be computed again."""

import logging
import os
import re
import shutil
import struct
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from derainbench.ops.tensors import Box
from derainbench.support.errors import UserError
from derainbench.support.files import write_atomically
from derainbench.support.locations import cache_folder, private_folder

_FORMAT = 1
_STRIP = 64  # columns. A patch reads only the strips that it touches, and its rows lie together in each.
_CHECKSUM, _SHAPE = struct.Struct("<I"), struct.Struct("<4I")
_KEPT_SECONDS = 7 * 24 * 3600
_SPARED_BYTES = 5 * 10**9  # of the disk, for checkpoints and for other programs
_OUR_FOLDERS = re.compile(r"v\d+-[a-z-]+-[0-9a-f]+")

Shape = tuple[int, ...]  # height, layers, width, channels


def shared_folder(kind: str, digest: str) -> Path:
    """One that every training on this machine finds. Removes those that none has opened for a week."""
    folder = _root() / f"v{_FORMAT}-{kind}-{digest}"
    with suppress(OSError):  # It may not exist yet.
        os.utime(folder)
    for other in folder.parent.glob("*"):
        with suppress(OSError):  # Another job may be removing it too.
            if _OUR_FOLDERS.fullmatch(other.name) and time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other)
    return folder


def _root() -> Path:
    """By default neither in the home, which may have a small quota, nor in /tmp, which may be memory."""
    if os.environ.get("DERAINBENCH_CACHE"):
        return cache_folder() / "decoded"
    is_free_to_choose = not os.environ.get("TMPDIR") and os.access("/var/tmp", os.W_OK)
    return private_folder(Path("/var/tmp" if is_free_to_choose else tempfile.gettempdir()), "derainbench-decoded")


class StoredImages:
    """A file for each, which appears whole or not at all, so jobs need no lock. `make` gives one that is not there."""

    def __init__(self, folder: Path, dtype: type[np.generic]) -> None:
        self._folder, self._dtype = folder, np.dtype(dtype)
        self._checked: dict[str, tuple[tuple[int, ...], Shape]] = {}  # the file's stamp then, and the image's shape
        self._has_warned = False

    def region(self, name: str, box: Box, make: Callable[[], np.ndarray]) -> np.ndarray:
        """Both it and the image are (rows, layers, columns, channels)."""
        with suppress(OSError), open(f"{self._folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (for speed)
            if shape := self._shape_if_whole(name, file.fileno()):
                return self._read(file.fileno(), shape, box)
        self._write(name, image := make())
        return image[box[0], :, box[1]].copy()  # A view would keep the whole image in memory.

    def _shape_if_whole(self, name: str, file: int) -> Shape | None:
        """Reads all of it the first time, and again if it has changed."""
        status = os.fstat(file)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        if name not in self._checked or self._checked[name][0] != stamp:
            with open(file, "rb", closefd=False) as reader:
                checksum, content = reader.read(_CHECKSUM.size), reader.read()
            if len(content) < _SHAPE.size or checksum != _CHECKSUM.pack(zlib.crc32(content)):
                return None
            self._checked[name] = stamp, _SHAPE.unpack_from(content)
        return self._checked[name][1]

    def _read(self, file: int, shape: Shape, box: Box) -> np.ndarray:
        (height, layers, width, channels), (rows, columns) = shape, box
        pixel, parts = layers * channels * self._dtype.itemsize, []
        for left in range(columns.start // _STRIP * _STRIP, columns.stop, _STRIP):
            across = min(_STRIP, width - left)
            start = _CHECKSUM.size + _SHAPE.size + (left * height + rows.start * across) * pixel
            content = os.pread(file, (rows.stop - rows.start) * across * pixel, start)
            strip = np.ndarray((rows.stop - rows.start, layers, across, channels), self._dtype, content)
            parts.append(strip[:, :, max(0, columns.start - left) : columns.stop - left])
        return np.concatenate(parts, axis=2)

    def _write(self, name: str, image: np.ndarray) -> None:
        strips = (image[:, :, left : left + _STRIP].tobytes() for left in range(0, image.shape[2], _STRIP))
        content = b"".join([_SHAPE.pack(*image.shape), *strips])
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            disk = shutil.disk_usage(self._folder)
            if disk.free - len(content) < min(_SPARED_BYTES, disk.total / 10):
                raise UserError(f"the disk of {self._folder} is nearly full")
            write_atomically(self._folder / name, _CHECKSUM.pack(zlib.crc32(content)) + content)
        except (UserError, OSError) as error:
            if not self._has_warned:
                logging.getLogger(__name__).warning(
                    "%s. Training goes on with the same results, but may be many times slower. "
                    "Make room, or set DERAINBENCH_CACHE to a folder on a larger disk.",
                    error,
                )
            self._has_warned = True

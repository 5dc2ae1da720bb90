"""The one rule for every command: change or remove a file only if the same command wrote exactly that content."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from derainbench.support.digests import digest, file_checksum
from derainbench.support.errors import UserError, some_of
from derainbench.support.files import as_bytes, write_atomically
from derainbench.support.locations import state_folder

LEDGER_FILE = ".derainbench-written"
FORMAT = 1


class NotOurs(UserError):
    pass


class Ledger:
    """Writes below `folder`, and keeps the name and checksum of each file that `writer` wrote there.

    An entry reaches the disk before its file does, and none is dropped, so a crash cannot disown a file.
    """

    def __init__(self, folder: Path, writer: str, path: Path | None = None) -> None:
        self.folder, self.writer, self.path = folder, writer, path or folder / LEDGER_FILE
        self._checksums: dict[str, set[str]] = {}
        self._bytes_read = 0

    @classmethod
    def kept_apart(cls, folder: Path, writer: str) -> Self:
        """For a folder of the user's photos, where a stray file would be in the way."""
        return cls(folder, writer, state_folder() / "written" / digest(str(folder.resolve())))

    def files(self) -> list[Path]:
        """Those that were written and still exist, changed since or not."""
        return [path for name in self._entries() if os.path.lexists(path := self.folder / name)]

    def owns(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file() or self._name(path) not in self._entries():
            return False
        # In this order, since another job of the same workflow may be replacing the file.
        checksum = file_checksum(path)
        return checksum in self._entries()[self._name(path)]

    def check(self, paths: Iterable[Path]) -> None:
        """Call it before long work too, so that the refusal is quick."""
        if foreign := [path for path in paths if os.path.lexists(path) and not self.owns(path)]:
            verb, pronoun = ("was", "it") if len(foreign) == 1 else ("were", "them")
            raise NotOurs(
                f"{some_of(foreign)} would be overwritten or removed, but {verb} not written by this command, or "
                f"{verb} changed since. Move or delete {pronoun}, or choose another place."
            )

    def write(self, path: Path, content: bytes | str) -> None:
        self.check([path])
        self.enter({path: hashlib.sha256(content := as_bytes(content)).hexdigest()})
        write_atomically(path, content)

    def move(self, source: Path, path: Path) -> None:
        self.check([source, path])
        self.enter({path: file_checksum(source)})
        source.replace(path)

    def remove(self, path: Path) -> None:
        self.check([path])
        path.unlink(missing_ok=True)

    def adopt(self, paths: Iterable[Path]) -> None:
        """For files that a manifest vouches for: those from before ledgers, or copied without theirs."""
        self.enter({path: file_checksum(path) for path in paths if path.is_file()})

    def enter(self, checksums: Mapping[Path, str]) -> None:
        """Notes files that are about to arrive, by their SHA-256."""
        known, named = self._entries(), ((self._name(path), checksum) for path, checksum in checksums.items())
        new = [[FORMAT, self.writer, name, checksum] for name, checksum in named if checksum not in known.get(name, ())]
        if not new:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                # The first line break ends whatever a full disk left unfinished.
                file.write("\n".join(["", *map(json.dumps, new), ""]).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(f"cannot write {self.path}: {error.strerror}") from error

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _entries(self) -> dict[str, set[str]]:
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as file:
            file.seek(self._bytes_read)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._bytes_read += len(line)
                with suppress(ValueError, TypeError):  # A damaged line vouches for nothing.
                    version, writer, name, checksum = json.loads(line)
                    if (version, writer) == (FORMAT, self.writer):
                        self._checksums.setdefault(name, set()).add(checksum)
        return self._checksums

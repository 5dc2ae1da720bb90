"""The files of one run. Only that run ever changes or removes them."""

import itertools
import logging
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import Tensor

from derainbench.methods.tensor_files import encode_tensors, read_tensors
from derainbench.methods.weights_records import DamagedFile
from derainbench.support.errors import UserError, some_of
from derainbench.support.files import json_text, read_json
from derainbench.support.ownership import Ledger
from derainbench.support.tidy import csv_text
from derainbench.training.file_names import CHECKPOINT, PREVIOUS_CHECKPOINT, WEIGHTS

LOG_COLUMNS = (
    *("iteration", "patch", "batch", "learning_rate", "loss", "seconds"),
    *("protocol", "validation_psnr", "validation_ssim"),
)
Checkpoint = tuple[dict[str, Tensor], dict[str, Any]]
Rows = Sequence[Mapping[str, Any]]


class RunFolder:
    def __init__(self, path: Path, digest: str) -> None:
        self.path, self._digest, self._ledger = path, digest, Ledger(path, f"train {digest}")
        self.weights, self.log, self.summary = path / WEIGHTS, path / "log.csv", path / "run.json"
        self.checkpoint, self._previous = path / CHECKPOINT, path / PREVIOUS_CHECKPOINT
        self._incoming = path / ".checkpoint.partial"
        self._spare = path / ".finished.json"  # Snakemake deletes run.json before it runs a job again.

    @property
    def has_started(self) -> bool:
        return self.checkpoint.exists() or self._previous.exists()

    def is_finished(self) -> bool:
        if not self.weights.is_file():
            return False
        with suppress(DamagedFile):
            return self._is_ours(self.weights, read_tensors(self.weights)[1])
        return False

    def latest(self) -> Checkpoint | None:
        """The newest whole checkpoint, or None if the run has not started. Refuses a folder with files in the way."""
        whole, damage = {}, {}
        for path in filter(Path.is_file, (self.checkpoint, self._previous)):
            try:
                tensors, record = read_tensors(path)
            except DamagedFile as error:
                damage[path] = str(error)
                continue
            if self._is_ours(path, record):
                whole[path] = tensors, record
            else:
                damage[path] = f"{path} is damaged: it has no record"
        newest = next(iter(whole.values()), None)
        # A copy of the folder may lack the ledger. The checkpoints then vouch for themselves, and for their log.
        self._ledger.adopt(whole)
        if newest and self.log.is_file() and self.log.read_bytes() == _log_bytes(newest[1]["progress"]["log"]):
            self._ledger.adopt([self.log])
        damaged = [path for path in self._ledger.files() if path in damage]
        files = self.weights, self.log, self.summary, self.checkpoint, self._previous, self._incoming, self._spare
        self._ledger.check(path for path in files if path not in damaged)
        if damaged and not newest:
            raise UserError(
                f"{damage[damaged[0]]}, and there is no earlier checkpoint. Delete {some_of(damaged)} to start again."
            )
        for path in damaged:
            aside = self._set_aside(path)
            logging.getLogger(__name__).warning("%s. It is now %s; the other one serves.", damage[path], aside.name)
        return newest

    def _is_ours(self, path: Path, record: Mapping[str, Any]) -> bool:
        if record.get("digest", self._digest) != self._digest:
            source = self.weights if self.weights.is_file() else path
            remedy = f"To start from its weights, also pass --init {shlex.quote(str(source))}"
            if self.weights.is_file():
                remedy += f", or to carry it on to more iterations, --extend {shlex.quote(str(self.path))}"
            raise UserError(
                f"{self.path} holds a run with other settings, data or code. Choose another folder with -o. {remedy}"
            )
        return "digest" in record

    def _set_aside(self, path: Path) -> Path:
        names = (self.path / f"checkpoint-damaged-{number}.safetensors" for number in itertools.count(1))
        return path.rename(next(name for name in names if not (name.exists() or name.is_symlink())))

    def save(self, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
        """The newest checkpoint gives way only once its successor is whole on disk."""
        self._ledger.write(self._incoming, encode_tensors(tensors, record))
        if self.checkpoint.exists():
            self._ledger.move(self.checkpoint, self._previous)
        self._ledger.move(self._incoming, self.checkpoint)

    def write_log(self, rows: Rows) -> None:
        self._ledger.write(self.log, _log_bytes(rows))

    def finish(self, weights: bytes, summary: Mapping[str, Any], rows: Rows) -> None:
        self.write_log(rows)
        self._ledger.write(self._spare, json_text({"summary": summary, "log": rows}))
        self._ledger.write(self.weights, weights)
        self.fill_gaps()

    def fill_gaps(self) -> None:
        """Writes whichever of a finished run's log and summary is missing."""
        if self._ledger.owns(self._spare):
            spare = read_json(self._spare)
            if not self.log.exists():
                self.write_log(spare["log"])
            if not self.summary.exists():
                self._ledger.write(self.summary, json_text(spare["summary"]))


def _log_bytes(rows: Rows) -> bytes:
    return csv_text(LOG_COLUMNS, rows).encode()

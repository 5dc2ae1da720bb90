"""The files of one run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from derainbench.methods.tensor_files import DamagedFile, read_tensors, write_tensors
from derainbench.support.errors import UserError


@dataclass(frozen=True)
class RunFolder:
    path: Path
    digest: str

    @property
    def weights(self) -> Path:
        return self.path / "weights.safetensors"

    @property
    def log(self) -> Path:
        return self.path / "log.csv"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def previous_checkpoint(self) -> Path:
        return self.path / "checkpoint-previous.safetensors"

    def save(self, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
        """The newest checkpoint gives way only once its successor is whole on disk."""
        incoming = self.path / ".checkpoint.partial"
        write_tensors(incoming, tensors, record)
        if self.checkpoint.exists():
            self.checkpoint.replace(self.previous_checkpoint)
        incoming.replace(self.checkpoint)

    def latest(self) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        """The newest whole checkpoint, or None if the run has not started."""
        damage = None
        for path in filter(Path.exists, (self.checkpoint, self.previous_checkpoint)):
            try:
                tensors, record = read_tensors(path)
                if "digest" not in record:
                    raise DamagedFile(f"{path} is damaged: it has no record")
            except DamagedFile as error:
                damage = damage or error
                continue
            if record["digest"] != self.digest:
                raise UserError(f"{self.path} holds a run with other settings, data or code; use another folder")
            if damage:
                logging.getLogger(__name__).warning("%s. Resuming from %s.", damage, path.name)
                self.checkpoint.replace(self.path / "checkpoint-damaged.safetensors")
            return tensors, record
        if damage:
            raise UserError(f"{damage}, and there is no earlier checkpoint. Delete {self.path} to start again.")
        return None

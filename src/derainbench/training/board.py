"""A copy of the log for TensorBoard, which is optional."""

from pathlib import Path

from derainbench.support.errors import UserError
from derainbench.support.tidy import read_csv

_TAGS = {
    "loss": "training/loss",
    "learning_rate": "training/learning_rate",
    "validation_psnr": "validation/psnr",
    "validation_ssim": "validation/ssim",
}


class Board:
    """Adds only rows beyond those that it has. A resumed run repeats its values exactly, so each step appears once."""

    def __init__(self, folder: Path) -> None:
        try:
            from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
            from torch.utils.tensorboard import SummaryWriter
        except ImportError as error:
            raise UserError("TensorBoard logs need an optional package. Run: pip install tensorboard") from error
        self._folder, self._open_writer = folder / "tensorboard", SummaryWriter
        self._writer: SummaryWriter | None = None
        files = self._folder.glob("events.out.tfevents.*")
        events = (event for path in files for event in LegacyEventFileLoader(str(path)).Load())
        self._last_step = max((event.step for event in events), default=0)

    def catch_up(self, log: Path) -> None:
        for row in read_csv(log) if log.is_file() else ():
            if (step := int(row["iteration"])) > self._last_step:
                self._writer = self._writer or self._open_writer(self._folder)
                for column, tag in _TAGS.items():
                    if row[column]:
                        self._writer.add_scalar(tag, float(row[column]), step)
                self._writer.flush()
                self._last_step = step

    def close(self) -> None:
        if self._writer:
            self._writer.close()

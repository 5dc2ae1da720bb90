"""Carries a run from its last checkpoint to its end."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from derainbench.methods.tensor_files import write_tensors
from derainbench.ops.tensors import best_device
from derainbench.support.errors import UserError
from derainbench.support.files import exclusive, write_json
from derainbench.support.machine import describe_machine
from derainbench.support.tidy import write_csv
from derainbench.training.batches import DecodedPairs
from derainbench.training.checkpoints import restore_training_state, training_state
from derainbench.training.folder import RunFolder
from derainbench.training.runs import Run
from derainbench.training.schedule import step_at
from derainbench.training.steps import Learner, NotFinite
from derainbench.training.validation import Validator

LOG_COLUMNS = (
    *("iteration", "patch", "batch", "learning_rate", "loss", "seconds"),
    *("protocol", "validation_psnr", "validation_ssim"),
)
_LOG_ROWS = 100
_ROWS_PER_VALIDATION = 20


@dataclass
class _Progress:
    iteration: int = 0
    seconds: float = 0.0
    recent_losses: list[float] = field(default_factory=list)  # since the last row of the log
    log: list[dict[str, Any]] = field(default_factory=list)


def train(run: Run, path: Path, checkpoint_seconds: float = 60, device: torch.device | None = None) -> Path:
    """Trains, or goes on training, in the folder `path`. Returns the file of the finished weights."""
    torch.set_num_threads(run.threads)
    learner = Learner(run.card, run.recipe, run.seed, device or best_device())
    folder = RunFolder(path, run.digest)
    with exclusive(path):
        progress = _Progress()
        if saved := folder.latest():
            restore_training_state(saved[0], learner.network, learner.optimiser)
            progress = _Progress(**saved[1]["progress"])
        if progress.iteration < sum(run.recipe.iterations):
            try:
                _advance(run, learner, progress, folder, checkpoint_seconds)
            except NotFinite as error:
                kept = f"The last good checkpoint is {folder.checkpoint}; try a lower learning rate."
                raise UserError(f"{run.card.name}: {error}. {kept}") from error
        write_tensors(folder.weights, learner.network.state_dict(), run.record())
        write_csv(folder.log, LOG_COLUMNS, progress.log)
        timing = {"seconds": round(progress.seconds, 1), "machine": describe_machine(learner.device)}
        write_json(path / "run.json", run.record() | timing)
    return folder.weights


def _advance(run: Run, learner: Learner, progress: _Progress, folder: RunFolder, checkpoint_seconds: float) -> None:
    total, record = sum(run.recipe.iterations), run.record()
    validate = Validator(run.data.validation, "y" if run.data.split.task == "rain" else "rgb")

    refresh = 0.5 if sys.stderr.isatty() else 30

    def save() -> None:
        tensors = training_state(learner.network, learner.optimiser)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise NotFinite(f"the weights are not finite at iteration {progress.iteration}")
        folder.save(tensors, record | {"progress": asdict(progress)})

    try:
        pairs = DecodedPairs(run.data.training, folder.path)
    except OSError as error:
        raise UserError(f"cannot write the decoded training images in {folder.path}: {error.strerror}") from error
    with (
        pairs,
        _deferred_signals() as received,
        tqdm(desc=run.card.name, total=total, initial=progress.iteration, mininterval=refresh, smoothing=0.05) as bar,
    ):
        sampler = learner.sampler(pairs)
        if progress.iteration == 0:
            save()
        saved_at = time.monotonic()
        while progress.iteration < total and not received:
            started, step = time.monotonic(), step_at(run.recipe, progress.iteration)
            progress.recent_losses.append(learner.step(progress.iteration, sampler))
            progress.iteration += 1
            progress.seconds += time.monotonic() - started
            bar.update()
            if _completes_part(progress.iteration, total, _LOG_ROWS):
                loss = sum(progress.recent_losses) / len(progress.recent_losses)
                row = asdict(step) | {"iteration": progress.iteration, "loss": loss, "seconds": progress.seconds}
                if _completes_part(progress.iteration, total, _LOG_ROWS // _ROWS_PER_VALIDATION):
                    row |= _validated(validate, learner, progress.iteration)
                progress.log.append(row)
                progress.recent_losses.clear()
                write_csv(folder.log, LOG_COLUMNS, progress.log)
                bar.set_postfix_str(f"loss {loss:.4g}", refresh=False)
            if time.monotonic() - saved_at > checkpoint_seconds:
                save()
                saved_at = time.monotonic()
        save()


def _validated(validate: Validator, learner: Learner, iteration: int) -> dict[str, float | str]:
    try:
        return validate(learner.network)
    except UserError as error:
        raise NotFinite(f"{error} at iteration {iteration}") from error


def _completes_part(iteration: int, total: int, parts: int) -> bool:
    return iteration * parts // total > (iteration - 1) * parts // total


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM wait until the block has saved its work, and then take their usual course."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
        raise KeyboardInterrupt  # The usual course was to ignore it, but the run has stopped short.

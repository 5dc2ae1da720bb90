"""Carries a run from its last checkpoint to its end."""

import logging
import shlex
import time
from contextlib import closing, nullcontext
from pathlib import Path

import torch

from derainbench.methods.building import build_network
from derainbench.methods.tensor_files import encode_tensors, read_tensors
from derainbench.methods.weights import load_method
from derainbench.methods.weights_records import read_record
from derainbench.ops.tensors import best_device
from derainbench.support.errors import UserError
from derainbench.support.files import exclusive
from derainbench.support.machine import describe_machine
from derainbench.support.meter import meter
from derainbench.support.provenance import provenance
from derainbench.training.board import Board
from derainbench.training.file_names import CHECKPOINT
from derainbench.training.folder import RunFolder
from derainbench.training.host import borrowed_threads_and_generators, deferred_signals
from derainbench.training.keeping import Weights
from derainbench.training.loading import pairs_of
from derainbench.training.prefetching import prefetched
from derainbench.training.runs import Run
from derainbench.training.starts import Start
from derainbench.training.state import TrainingState
from derainbench.training.steps import NotFinite
from derainbench.training.trial import try_out


def train(run: Run, path: Path, checkpoint_seconds: float = 60, device: torch.device | None = None) -> Path:
    """Trains, or goes on training, in the folder `path`. Returns the file of the finished weights."""
    folder, device = RunFolder(path, run.digest), device or best_device()
    with closing(Board(path)) if run.card.tensorboard else nullcontext() as board:
        if not folder.is_finished():
            with borrowed_threads_and_generators(run.threads, device):
                _train(run, folder, checkpoint_seconds, device, board)
        folder.fill_gaps()
        if board:
            board.catch_up(folder.log)
    return folder.weights


def _train(run: Run, folder: RunFolder, checkpoint_seconds: float, device: torch.device, board: Board | None) -> None:
    origin = provenance()  # now, since the checkout may change during a long run
    # Before the folder is made, so that a run that cannot start leaves nothing behind.
    state = None if folder.has_started else _first_state(run, device)
    with exclusive(folder.path):
        if saved := folder.latest():
            state = TrainingState(run, device)
            state.restore(*saved)
            del saved  # A second copy of everything would stay in memory to the end.
        state = state or _first_state(run, device)
        try:
            _advance(run, state, folder, checkpoint_seconds, board)
        except NotFinite as error:
            kept = f"The last good checkpoint is {folder.checkpoint}; try a lower learning rate."
            raise UserError(f"{run.card.name}: {error}. {kept}") from error
        summary = run.record() | {
            "kept_iteration": state.kept_iteration,
            "seconds": round(state.progress.seconds, 1),
            "processor_seconds": round(state.progress.processor_seconds, 1),
            "machine": describe_machine(device),
            "provenance": origin,
        }
        folder.finish(encode_tensors(state.kept_weights, run.record()), summary, state.progress.log)


def _first_state(run: Run, device: torch.device) -> TrainingState:
    try_out(run.card, run.recipe, device)
    if run.start and run.start.iteration:
        return _extended_state(run, run.start, device)
    if run.start:
        return TrainingState(run, device, _initial_weights(run, run.start.weights))
    if run.card.weights:
        logging.getLogger(__name__).warning(
            "%s starts from random weights: those under `weights` in its card are only scored. "
            "To fine-tune them, pass --init %s, or add `init: %s` to the card.",
            *(run.card.title, run.card.method, run.card.method),
        )
    return TrainingState(run, device)


def _initial_weights(run: Run, path: Path) -> Weights:
    trained_card, trained = load_method(path, run.card)
    weights = trained.state_dict()
    try:
        build_network(run.card).load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(
            f"{path} does not fit {run.card.title} with the arguments {run.card.arguments}. "
            f"It was trained with {trained_card.arguments}; give the card those."
        ) from error
    return weights


def _extended_state(run: Run, start: Start, device: torch.device) -> TrainingState:
    path, state = start.weights.with_name(CHECKPOINT), TrainingState(run, device)
    tensors, record = read_tensors(path) if path.is_file() else ({}, {})
    if (
        record.get("digest") != read_record(start.weights)["digest"]
        or record["progress"]["iteration"] != start.iteration
    ):
        raise UserError(
            f"cannot extend {path.parent}: its last checkpoint, which has the optimiser's state, is gone. "
            f"Start from its weights alone with --init {shlex.quote(str(path.parent))} instead."
        )
    state.restore(tensors, record)
    return state


def _advance(run: Run, state: TrainingState, folder: RunFolder, checkpoint_seconds: float, board: Board | None) -> None:
    progress, record = state.progress, run.record()
    pairs = pairs_of(run, state.learner.device)

    def save() -> float:
        tensors, rest = state.checkpoint()
        folder.save(tensors, record | rest)
        return time.monotonic()

    with (
        deferred_signals() as received,
        prefetched(state.learner.sampler(pairs), state.learner.device) as sampler,
        meter(run.card.name, progress.iteration, state.total) as show,
    ):
        notes = {}
        saved_at = time.monotonic() if folder.has_started else save()
        while progress.iteration < state.total and not received:
            if row := state.advance(sampler):
                folder.write_log(progress.log)
                if board:
                    board.catch_up(folder.log)
                notes["loss"] = f"{row['loss']:.4g}"
                if "validation_psnr" in row:
                    notes["validation"] = f"{row['validation_psnr']:.2f} dB"
            show(", ".join(f"{name} {value}" for name, value in notes.items()))
            if time.monotonic() - saved_at > checkpoint_seconds:
                saved_at = save()
        save()
    pairs.discard_bases()  # An interrupted run does not get here.

"""The weights that a run starts from, where they are not random. Imports no torch."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derainbench.methods.cards import Card
from derainbench.methods.finding import find_weights, shipped_weights
from derainbench.methods.library import CardLibrary
from derainbench.methods.recipes import Recipe
from derainbench.methods.weights_records import method_of, read_record
from derainbench.support.digests import file_digests
from derainbench.support.errors import UserError, some_of
from derainbench.support.schema import merged
from derainbench.training.file_names import RUNS, WEIGHTS

# What an extension may choose anew, as long as the iterations that it inherits keep their patches and batches.
_FREE_IN_AN_EXTENSION = {
    *("iterations", "patch", "batch", "micro_batches", "precision", "validate_every"),
    *("learning_rate", "schedule", "final_learning_rate", "drops", "drop_factor", "warm_up"),
}


@dataclass(frozen=True)
class Start:
    weights: Path
    iteration: int  # above 0 in an extension, which takes all else from the checkpoint beside the weights
    checksum: str

    @classmethod
    def at(cls, weights: Path, iteration: int = 0) -> Start:
        if weights.suffix == ".index":  # TensorFlow's numbers lie beside it.
            weights = weights.with_suffix(".data-00000-of-00001")
        if not weights.is_file():
            raise UserError(f"{weights}: no such weights file")
        return cls(weights, iteration, file_digests(weights.parent, [weights.name])[weights.name])


def initial_weights(card: Card, init: str) -> Path:
    """`init` is a file or a run's folder, relative to the card, or else the name of a method."""
    path = card.folder / Path(init).expanduser()
    if path.is_file():
        return path
    if (path / WEIGHTS).is_file():
        return path / WEIGHTS
    if init.casefold() == card.name:
        return _lasting_weights(card)
    if init.casefold() in (library := CardLibrary()).names:
        return _lasting_weights(library.card(init))
    raise UserError(f"cannot start from '{init}': no method has that name, and there are no weights at {path}")


def _lasting_weights(card: Card) -> Path:
    """A name must not come to mean other weights when some run finishes, or the run that starts there is renamed."""
    try:
        found, shipped = find_weights(card), shipped_weights(card.method)
    except UserError as error:  # Its remedy names the option that the other commands have.
        raise UserError(re.sub(r"--weights FILE( \(.*?\))?", "--init FILE", str(error))) from error
    if found in map(card.weights_path, card.weights):
        return found
    if shipped.is_file() and read_record(shipped)["architecture"] == card.architecture:
        return shipped
    if len(runs := list(_runs_from_scratch(card))) == 1:
        return runs[0]
    raise UserError(
        f"'{card.name}' does not stand for one file of weights here. "
        f"Name the file to start from, as in: --init {shlex.quote(str(found))}"
    )


def _runs_from_scratch(card: Card) -> Iterator[Path]:
    for path in RUNS.glob(f"*/{WEIGHTS}"):
        with suppress(UserError, OSError, KeyError):  # damaged, or another tool's
            if method_of(record := read_record(path)) == card.method and not record.get("start"):
                yield path


def as_trained(card: Card, assigned: Mapping[str, Any]) -> Card:
    """Where `init` is a training of this very method, takes its arguments, such as a scale's width, then `assigned`."""
    path = initial_weights(card, card.init or "")
    record = read_record(path) if path.suffix.lower() == ".safetensors" else {}
    if not record or (method_of(record), record["architecture"]) != (card.method, card.architecture):
        return card
    return card.model_copy(update={"arguments": merged(record["card"]["arguments"], assigned)})


def extension_of(folder: Path, ours: Mapping[str, Any]) -> Start:
    """`ours` has the card, seed and data of the new run, as a record has them."""
    earlier = read_record(folder / WEIGHTS) if (folder / WEIGHTS).is_file() else None
    if not earlier:
        raise UserError(f"{folder} holds no finished run to extend. The command that began a run also finishes it.")
    before, after = _fixed_settings(earlier), _fixed_settings(ours)
    if differences := sorted(key for key in before | after if before.get(key) != after.get(key)):
        listed = some_of([f"{key} was {before.get(key)} and is now {after.get(key)}" for key in differences])
        raise UserError(
            f"cannot extend {folder}: {listed}. Repeat its settings, or start from its weights alone with "
            f"--init {shlex.quote(str(folder))} instead."
        )
    old, new = (Recipe(**record["card"]["recipe"]) for record in (earlier, ours))
    done = sum(old.iterations)
    if sum(new.iterations) <= done:
        raise UserError(f"{folder} has had {done} iterations. To extend it, raise recipe.iterations above that.")
    if new.pixels_after(done) != old.pixels:
        raise UserError(f"cannot extend {folder}: the first {done} iterations must keep their patch and batch sizes")
    return Start.at(folder / WEIGHTS, done)


def _fixed_settings(record: Mapping[str, Any]) -> dict[str, Any]:
    card = record["card"]
    recipe = Recipe(**card["recipe"]).in_effect()
    return {
        "the network": card["network"].rpartition(".")[2],
        "the seed": record["seed"],
        "the data's digest": record["data"]["digest"],
        **{f"arguments.{key}": value for key, value in card["arguments"].items()},
        **{f"recipe.{key}": value for key, value in recipe.items() if key not in _FREE_IN_AN_EXTENSION},
    }

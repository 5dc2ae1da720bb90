"""The test images whose scene a file of weights was trained on. Only files trained here say what that was."""

from dataclasses import dataclass
from pathlib import Path

from derainbench.datasets.leaks import known_leaks, seen_in_training
from derainbench.datasets.naming import scene_key
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.selection import Selection
from derainbench.datasets.splits import Split
from derainbench.datasets.store import is_available, open_dataset, title
from derainbench.methods.weights_records import read_record
from derainbench.support.errors import UserError


@dataclass(frozen=True)
class Seen:
    images: frozenset[str] = frozenset()
    training_set: str = ""
    on_purpose: bool = False  # the run was told to keep its leaks, so they are scored, and marked


def seen_by_run(test: Split, data: Selection) -> Seen:
    used = {pair.name for pair in data.split.pairs} - set(data.left_out)
    return Seen(frozenset(seen_in_training(test, data.split, used)), data.split.dataset, data.keeps_leaks)


def seen_by_weights(weights: Path, test: Split) -> Seen:
    is_safetensors = weights.suffix.lower() == ".safetensors" and weights.is_file()
    if not (data := read_record(weights).get("data") if is_safetensors else None):
        return Seen()
    name, left_out = data["name"], set(data["left_out"])
    if is_available(name) and (train := open_dataset(name).splits.get("train")):
        used = {pair.name for pair in train.pairs} - left_out
        return Seen(frozenset(seen_in_training(test, train, used)), name, data["keeps_leaks"])
    if known_leaks(name, test.dataset) - set(map(scene_key, left_out)):
        cause = f"{weights} was trained on {title(name)}, which shows scenes of {title(test.dataset)}"
        raise UserError(f"{cause}. To find them and leave them out, run: {import_command(name)}")
    return Seen()


def left_out_note(count: int, test: Split, training_sets: list[str]) -> str:
    titles = " or ".join(map(title, training_sets))
    return f"{count} of {len(test.pairs)} test images show scenes of {titles} and are not scored"


def leaky_note(count: int) -> str:
    return f"LEAKY: {count} test images show scenes that it was trained on"

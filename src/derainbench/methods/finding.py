"""The one place where a method's weights are found. Imports no torch."""

import shlex
from contextlib import suppress
from pathlib import Path

from derainbench.datasets.assets import ALL_WEIGHTS, assets
from derainbench.datasets.catalogue import Task
from derainbench.datasets.demo import DEMO_SETS
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.store import is_available, open_dataset
from derainbench.methods.cards import Card, Weights
from derainbench.methods.library import load_card
from derainbench.methods.recipes import Recipe
from derainbench.methods.weights_records import method_of, read_record
from derainbench.support.errors import UserError
from derainbench.support.locations import PROJECT

DEFAULT_METHOD = "everyday"
BRIGHT_DECOMPOSITION = "init_high.pth"  # URetinex-Net's second file
_LOCAL_RUNS = ("runs/*/weights.safetensors", "results/*/runs/*/weights.safetensors")


def shipped_weights(method: str) -> Path:
    return PROJECT / "models" / "weights" / f"{method}.safetensors"


def choose_method(method: str | None, weights: Path | None) -> tuple[Card | None, Path | None]:
    """What the user left open, filled in. There is no card if the file is to name it, and no file if none is needed."""
    if method is None and weights is None:
        return load_card(DEFAULT_METHOD), shipped_weights(DEFAULT_METHOD)
    card = load_card(method) if method else None
    if card:
        check_needs_no_truth(card)
    if weights is None and card and card.network and card.learns:
        weights = find_weights(card)
    return card, weights


def check_needs_no_truth(card: Card) -> None:
    if card.sees_truth:
        instead = f"Use the method '{card.mode_of}', or score" if card.mode_of else "Score"
        raise UserError(
            f"'{card.name}' looks at the ground truth, so it cannot restore an image by itself. "
            f"{instead} this one on a test set: derainbench evaluate {shlex.quote(card.name)} --data NAME"
        )


def files_read(card: Card, weights: Path) -> list[Path]:
    """The file of weights, and any that is read with it."""
    second = weights.with_name(BRIGHT_DECOMPOSITION)
    return [weights, second] if card.arguments.get("bright_decomposition") and second.is_file() else [weights]


def asset_of(weights: Weights) -> str | None:
    """The name by which the file is fetched or imported, if its checksum is on record."""
    return next((name for name, asset in assets().items() if f"{ALL_WEIGHTS}/{weights.file}" in asset.files), None)


def find_weights(card: Card, test_set: str | None = None) -> Path:
    """Released weights, else the longest training on real data, shipped or local, else the longest on a demo set."""
    released = card.weights_for(test_set or "")
    if released is None and test_set is None:
        released = next(iter(card.weights), None)
    if released is not None:
        if (path := card.weights_path(released)).is_file():
            return path
        if not is_optional(card, released):
            raise UserError(
                f"the card of {card.title} names the weights {released.file}, but there is no such file "
                f"in {card.folder} or at {path}"
            )
    if trained := _trained_weights(card, _task(card, test_set)):
        return max(trained, key=trained.__getitem__)
    remedy = f"Pass --weights FILE (weights=FILE in Python){_other_remedy(card, released)}"
    raise UserError(f"there are no trained weights for {card.title} here. {remedy}")


def is_optional(card: Card, weights: Weights) -> bool:
    """The project's cards name files that the user may not have fetched. The user's own name files that exist."""
    is_named_for_it = weights.file.startswith(f"{card.method}/") or asset_of(weights) is not None
    return card.folder == (PROJECT / "baselines").resolve() and is_named_for_it


def _trained_weights(card: Card, task: Task) -> dict[Path, tuple[bool, int]]:
    """Of each file: whether it was trained on real data, and on how many pixels."""
    shipped, found = shipped_weights(card.method), {}
    for path in [shipped, *sorted(path for pattern in _LOCAL_RUNS for path in Path().glob(pattern))]:
        with suppress(UserError, OSError, KeyError, TypeError, ValueError):  # absent, damaged, or another tool's
            record = read_record(path)
            if path == shipped and record["architecture"] != card.architecture:
                continue  # The user's card has replaced its namesake.
            if method_of(record) == card.method and record["data"]["task"] == task:
                found[path] = record["data"]["name"] not in DEMO_SETS, Recipe(**record["card"]["recipe"]).pixels
    return found


def _task(card: Card, test_set: str | None) -> Task:
    return open_dataset(test_set).task if test_set and is_available(test_set) else card.tasks[0]


def _other_remedy(card: Card, released: Weights | None) -> str:
    if released is not None and (asset := asset_of(released)):
        return f", or run: {import_command(asset)}"
    if card.recipe is None and card.mode_of is None:
        return ""
    return f", or run: derainbench train {shlex.quote(card.method)} --data NAME"

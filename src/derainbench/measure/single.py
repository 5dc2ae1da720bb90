"""One method's scores on one test set, by the code that the workflow uses."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.leaks import known_leaks, seen_in_training
from derainbench.datasets.naming import name_key
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.splits import Split
from derainbench.datasets.store import is_available, open_dataset, title
from derainbench.measure.evaluation import evaluate
from derainbench.measure.folders import summarise_scores
from derainbench.measure.subjects import NOT_METHODS, Subject
from derainbench.methods.finding import find_weights
from derainbench.methods.library import load_card
from derainbench.methods.origins import Origin
from derainbench.methods.weights_records import read_record
from derainbench.metrics.fidelity import check_protocol
from derainbench.support.errors import UserError

Say = Callable[[str], None]


def evaluate_method(
    method: str, data: str, weights: Path | None, protocol: str, truncate: bool, say: Say
) -> dict[str, Any]:
    """The JSON of `score`. If images were trained on and so left out, it names them under "left_out"."""
    protocol, split = check_protocol(protocol), open_dataset(data).split("test")
    subject = _subject(method, split, weights, truncate, say)
    if edition := edition_label(split):
        say(f"{title(split.dataset)} is {edition}")
    seen = _seen_by(subject.weights, split, say) if subject.weights else set()
    if not (pairs := tuple(pair for pair in split.pairs if pair.name not in seen)):
        raise UserError(f"every image of {title(split.dataset)} shows a scene that {subject.weights} was trained on")
    rows, tiled = evaluate(subject, split, pairs, with_biqi=not split.has_truth, protocols=[protocol])
    if tiled:
        say(f"{len(tiled)} of {len(pairs)} images were restored in tiles")
    by_image: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        by_image[row["image"]][row["metric"]] = row["value"]
    result = summarise_scores(list(by_image.items()), protocol)
    return result | {"left_out": [pair.name for pair in split.pairs if pair.name in seen]} if seen else result


def _subject(method: str, split: Split, weights: Path | None, truncate: bool, say: Say) -> Subject:
    if method.casefold() in NOT_METHODS:
        return Subject(method.casefold())
    card = load_card(method)
    if weights is None and card.network and not card.learns:
        return Subject(card.name, Origin.COMPUTED, card, truncate=truncate)
    if weights is None:
        try:
            weights = find_weights(card, split.dataset)
        except UserError as error:
            if folder := card.results_folder(split.dataset):
                say(f"using the result images in {folder}")
                return Subject(card.name, Origin.AUTHORS_IMAGES, images=folder)
            if card.network:
                raise
            command = f"derainbench data import-results {card.name} {split.dataset} PATH"
            raise UserError(f"{card.title} has no network here. To score its result images, run: {command}") from error
        released = [w for w in card.weights if card.weights_path(w) == weights and w == card.weights_for(split.dataset)]
        facts = [f"trained on {released[0].trained_on}", released[0].note] if released else []
        say(", ".join(filter(None, [f"using {weights}", *facts])))
    return Subject(card.name, Origin.AUTHORS_WEIGHTS, card, weights, truncate=truncate)


def _seen_by(weights: Path, test: Split, say: Say) -> set[str]:
    """The test images whose scene the weights were trained on, as far as the file says what they were trained on."""
    is_ours = weights.suffix.lower() == ".safetensors" and weights.is_file()
    if not (data := read_record(weights).get("data") if is_ours else None):
        return set()
    name, left_out = data["name"], set(data["left_out"])
    train = open_dataset(name).splits.get("train") if is_available(name) else None
    if train is None:
        if known_leaks(name, test.dataset) - set(map(name_key, left_out)):
            cause = f"{weights} was trained on {title(name)}, which shows scenes of {title(test.dataset)}"
            raise UserError(f"{cause}. To find them and leave them out, run: {import_command(name)}")
        return set()
    seen = seen_in_training(test, train, {pair.name for pair in train.pairs} - left_out)
    if seen and data["keeps_leaks"]:
        say(f"LEAKY: {len(seen)} test images show scenes that it was trained on, and are scored all the same")
        return set()
    if seen:
        say(f"{len(seen)} of {len(test.pairs)} test images show scenes of {title(name)} and are not scored")
    return seen

"""One method's scores on one test set, by the code that the workflow uses."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from derainbench.datasets.editions import edition_label
from derainbench.datasets.splits import Split
from derainbench.datasets.store import open_dataset, title
from derainbench.measure.evaluation import NO_REFERENCE, evaluate
from derainbench.measure.folders import summarise_scores
from derainbench.measure.seen import Seen, leaky_note, left_out_note, seen_by_weights
from derainbench.measure.subjects import NOT_METHODS, Subject
from derainbench.methods.finding import find_weights
from derainbench.methods.library import load_card
from derainbench.methods.origins import Origin
from derainbench.methods.recognising import RECOGNISING_METHOD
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
    seen = _left_out(subject.weights, split, say)
    if not (pairs := tuple(pair for pair in split.pairs if pair.name not in seen)):
        raise UserError(f"every image of {title(split.dataset)} shows a scene that {subject.weights} was trained on")
    rows, tiled = evaluate(subject, split, pairs, [protocol if split.has_truth else NO_REFERENCE])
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
    if card.sees_truth:
        say(f"SEES THE TRUTH: {card.name} is shown each ground truth, so its scores compare with no other method's")
    if weights is None and card.network and not card.learns:
        return Subject(card.name, Origin.COMPUTED, card, truncate=truncate)
    if weights is None:
        try:
            weights = find_weights(card, split.dataset)
        except UserError as error:
            if folder := card.results_folder(split.dataset):
                say(f"using the result images in {folder}")
                return Subject(card.name, Origin.AUTHORS_IMAGES, images=folder)
            if card.network or card.name == RECOGNISING_METHOD:
                raise
            command = f"derainbench data import-results {card.name} {split.dataset} PATH"
            raise UserError(f"{card.title} has no network here. To score its result images, run: {command}") from error
        released = card.weights_for(split.dataset)
        is_released = released and card.weights_path(released) == weights
        facts = [f"trained on {released.trained_on}", released.note] if released and is_released else []
        say(", ".join(filter(None, [f"using {weights}", *facts])))
    return Subject(card.name, Origin.AUTHORS_WEIGHTS, card, weights, truncate=truncate)


def _left_out(weights: Path | None, test: Split, say: Say) -> frozenset[str]:
    seen = seen_by_weights(weights, test) if weights else Seen()
    if seen.images and seen.on_purpose:
        say(leaky_note(len(seen.images)))
        return frozenset()
    if seen.images:
        say(left_out_note(len(seen.images), test, [seen.training_set]))
    return seen.images

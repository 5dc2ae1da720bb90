"""From a file of weights to a network. Only a card on this machine names code; the file gives arguments and numbers."""

import inspect
import logging
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.finding import check_needs_no_truth
from derainbench.methods.library import CardLibrary
from derainbench.methods.pickles import read_pickled
from derainbench.methods.recognising import RECOGNISING_METHOD, recognised_network
from derainbench.methods.released_formats import read_released
from derainbench.methods.state_dicts import fitting_entry
from derainbench.methods.tensor_files import read_tensors
from derainbench.methods.weights_records import method_of
from derainbench.support.errors import UserError

# A warning reaches standard error in any program, with no logging set up.
_say = logging.getLogger(__name__).warning
_VANISHING = 1e-30


def load_method(path: Path, card: Card | None = None) -> tuple[Card, nn.Module]:
    """The network with the file's weights. A file trained here names its own method and arguments."""
    if path.suffix == ".index":
        path = path.with_suffix(".data-00000-of-00001")
    if not path.is_file():
        raise UserError(f"{path}: no such weights file")
    content, record = read_tensors(path) if path.suffix.lower() == ".safetensors" else (None, {})
    if content and "progress" in record:
        content = _current_weights(content)
    if card is None:
        card = _recorded_card(path, record)
    if card.name == RECOGNISING_METHOD:
        found, network = recognised_network(card, path, read_pickled(path) if content is None else content)
        _say("%s holds %s", path, found)
        return card, network
    with torch.random.fork_rng(devices=[]):  # The initial values are replaced, so they take none of the caller's.
        card, network = _built_as_recorded(path, card, record) if record else (card, build_network(card))
    expected = network.state_dict()
    if content is None:
        content = read_released(path, card.architecture, expected) or read_pickled(path)
    entry = fitting_entry(content, expected, path, card.title)
    network.load_state_dict(entry.tensors)
    _zero_vanishing_weights(network)
    if entry.name:
        _say("%s: using the tensors under '%s'", path, entry.name)
    if record and method_of(record) != card.method:
        _say("%s was trained as '%s', not as '%s'", path, method_of(record), card.method)
    return card, network.eval()


def ready_method(card: Card | None, path: Path | None) -> tuple[Card, nn.Module]:
    """The network for what `choose_method` returned."""
    if path is None:
        assert card is not None
        return card, build_network(card).eval()
    card, network = load_method(path, card)
    check_needs_no_truth(card)  # The file may have named it.
    return card, network


def _zero_vanishing_weights(network: nn.Module) -> None:
    """Weight decay leaves them behind. They and their products are denormal, which Intel's processors take slowly."""
    for parameter in network.parameters():
        if parameter.dtype == torch.float32:
            parameter.data.masked_fill_(parameter.data.abs() < _VANISHING, 0)


def _current_weights(checkpoint: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Of a checkpoint written here: the average of the weights if it keeps one, and otherwise the network."""
    prefix = "average." if any(name.startswith("average.") for name in checkpoint) else "network."
    return {name: tensor for name, tensor in checkpoint.items() if name.startswith(prefix)}


def _recorded_card(path: Path, record: Mapping[str, Any]) -> Card:
    """By name alone: a path in the record would let the file choose a card that came with it."""
    if not record:
        raise UserError(f"{path} does not say which method it is for; pass --method, or the method's name in Python")
    library, name = CardLibrary(), method_of(record)
    named = library.card(name) if name in library.names else None
    if named and named.architecture == record["architecture"]:
        return named
    for other in library.names:  # A method may have changed its network since.
        with suppress(UserError):  # Someone else's YAML file in models/ is no candidate.
            if (card := library.card(other)).architecture == record["architecture"]:
                return card
    if named:
        return named
    raise UserError(f"{path} holds weights of '{name}', which has no card here; give its card's path as the method")


def _built_as_recorded(path: Path, card: Card, record: Mapping[str, Any]) -> tuple[Card, nn.Module]:
    """With the file's arguments where the network takes them, and otherwise the card's."""
    recorded = record["card"]["arguments"]
    card = card.model_copy(update={"multiple": record["card"].get("multiple") or card.multiple})
    if card.architecture == record["architecture"]:
        with suppress(UserError):  # The class may have gained or lost an argument since.
            as_trained = card.model_copy(update={"arguments": recorded})
            return as_trained, build_network(as_trained)
    build_network(card)  # This imports its module.
    parameters = inspect.signature(getattr(sys.modules[card.module], card.architecture)).parameters
    taken = {name: value for name, value in recorded.items() if name in parameters}
    if ignored := sorted(recorded.keys() - taken.keys()):
        _say("%s: %s does not take the recorded arguments %s", path, card.architecture, ", ".join(ignored))
    card = card.model_copy(update={"arguments": card.arguments | taken})
    return card, build_network(card)

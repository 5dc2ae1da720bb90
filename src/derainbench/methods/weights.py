"""Loads weights safely and strictly: no pickle is executed, and no tensor is left as it was initialised."""

import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.library import load_card
from derainbench.methods.released_formats import read_released
from derainbench.methods.tensor_files import network_part, read_tensors
from derainbench.methods.weights_records import method_of
from derainbench.support.errors import UserError, some_of

# Where training frameworks put the state dict. An average of the weights is preferred, as its authors do.
_WRAPPERS = ("params_ema", "params", "state_dict")


def load_method(path: Path, card: Card | None = None) -> tuple[Card, nn.Module]:
    """The network with the file's weights. A file trained here names its own method and arguments."""
    if path.suffix == ".index":
        path = path.with_suffix(".data-00000-of-00001")
    if not path.is_file():
        raise UserError(f"{path}: no such weights file")
    tensors, record = read_tensors(path) if path.suffix.lower() == ".safetensors" else (None, {})
    if record:
        # Only a card on this machine may name code to run; the file supplies arguments and numbers.
        card = card or load_card(method_of(record))
        if card.architecture != record["architecture"]:
            raise UserError(f"{path} holds weights of {record['card']['title']}, not of {card.title}")
        card = card.model_copy(update={"arguments": record["card"]["arguments"]})
    if card is None:
        raise UserError(f"{path} does not say which method it is for; pass --method")
    network = build_network(card)
    if tensors is None:
        tensors = read_released(path, card.architecture, network.state_dict()) or _read_pickled(path)
    load_strictly(
        network, network_part(tensors) if "progress" in record else tensors, f"{path} does not fit {card.title}"
    )
    return card, network.eval()


def _read_pickled(path: Path) -> dict[str, Tensor]:
    try:
        content: Any = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(f"{path} is not a file of plain tensors; loading anything else could run code") from error
    except (RuntimeError, EOFError, zipfile.BadZipFile, ValueError, KeyError, IndexError, OSError) as error:
        raise UserError(f"{path} is damaged, or is not a PyTorch weights file") from error
    if isinstance(content, Mapping):
        content = next((content[key] for key in _WRAPPERS if isinstance(content.get(key), Mapping)), content)
    if not isinstance(content, Mapping) or not all(isinstance(value, Tensor) for value in content.values()):
        raise UserError(f"{path} holds no state dict, either bare or under {', '.join(_WRAPPERS)}")
    return {str(name): tensor for name, tensor in content.items()}


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], problem: str) -> None:
    expected = network.state_dict()
    given = {name if name in expected else name.removeprefix("module."): t for name, t in tensors.items()}
    # Older PyTorch kept no count of batches, and inference does not use it.
    given = {name: t for name, t in expected.items() if name.endswith("num_batches_tracked")} | given
    shared = [name for name in expected if name in given]
    faults = {
        "missing": [name for name in expected if name not in given],
        "unexpected": [name for name in given if name not in expected],
        "of another shape": [name for name in shared if given[name].shape != expected[name].shape],
        "not finite": [name for name in shared if not given[name].isfinite().all()],
    }
    if any(faults.values()):
        listed = (f"{len(names)} {fault} ({some_of(names, 2)})" for fault, names in faults.items() if names)
        raise UserError(f"{problem}. Tensors: {'; '.join(listed)}")
    network.load_state_dict(given)

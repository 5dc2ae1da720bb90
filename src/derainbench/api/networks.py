"""Untrained and trained networks, and images restored by them."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from derainbench.api.kinds import AnyImage, unpack
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.finding import DEFAULT_METHOD, choose_method
from derainbench.methods.library import load_card
from derainbench.methods.tiling import Restorer
from derainbench.methods.weights import ready_method
from derainbench.methods.weights_records import read_record
from derainbench.ops.tensors import best_device

FileName = str | os.PathLike[str]


def create(name: FileName, **overrides: Any) -> nn.Module:
    """An untrained network that maps N x 3 x H x W RGB in [0, 1] to the same shape, for any H and W.

    `name` is a method or the path of a card; `overrides` replace arguments in the card.
    """
    return build_network(load_card(os.fspath(name)), **overrides)


def load(name: FileName = DEFAULT_METHOD, weights: FileName | None = None) -> nn.Module:
    """A trained network of the caller's own, on the CPU and in evaluation mode.

    Without `weights`, it has those that `derainbench restore` would use. A file trained here needs no `name`.
    """
    return ready_method(*_chosen(name, weights))[1]


def restore(image: AnyImage, method: FileName = DEFAULT_METHOD, weights: FileName | None = None) -> Any:
    """The restored image, of the kind and type that was given. A path gives a PIL image."""
    given, (card, path) = unpack(image, "the image"), _chosen(method, weights)
    restorer = _restorer(_Choice(_fingerprint(card, path), card, path))
    restored = np.empty_like(given.batch, order="C")
    for index, pixels in enumerate(given.batch):
        restored[index] = restorer(pixels)
    return given.pack(restored)


def _chosen(name: FileName, weights: FileName | None) -> tuple[Card | None, Path | None]:
    path = None if weights is None else Path(weights)
    needs_no_name = path is None or (path.suffix.lower() == ".safetensors" and path.is_file() and read_record(path))
    return choose_method(None if name == DEFAULT_METHOD and needs_no_name else os.fspath(name), path)


@dataclass(frozen=True)
class _Choice:
    """Equal to another as long as the card and the file stay as they are."""

    fingerprint: Hashable
    card: Card | None = field(compare=False)
    path: Path | None = field(compare=False)


def _fingerprint(card: Card | None, path: Path | None) -> Hashable:
    status = path.stat() if path and path.is_file() else None
    file = status and (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return repr(card), path, file


@lru_cache(maxsize=4)
def _restorer(choice: _Choice) -> Restorer:
    card, network = ready_method(choice.card, choice.path)
    return Restorer(network.to(best_device()), card.tiling)

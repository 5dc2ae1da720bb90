"""Weights with no card of their own: spandrel works out their architecture from the tensors."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from derainbench.methods.building import check_packages, described
from derainbench.methods.cards import Card
from derainbench.methods.state_dicts import fitting_entry, tensor_groups
from derainbench.networks.baselines.deferred import importing_spandrel
from derainbench.support.errors import UserError

RECOGNISING_METHOD = "spandrel"


class _Recognised(nn.Module):
    """For inference only. Spandrel pads the images as the architecture needs, and clips the result."""

    def __init__(self, descriptor: Any) -> None:
        super().__init__()
        self.model, self._descriptor = descriptor.model, descriptor

    def forward(self, images: Tensor) -> Tensor:
        return self._descriptor(images).clone()  # An inference tensor could not be edited in place.


def recognised_network(card: Card, path: Path, content: Any) -> tuple[str, nn.Module]:
    """What was found, in words, and the network. `content` is already read, since spandrel's own reader runs code."""
    check_packages(card)
    with importing_spandrel():
        from spandrel import MAIN_REGISTRY, canonicalize_state_dict
        from spandrel_extra_arches import EXTRA_REGISTRY

    registry = MAIN_REGISTRY.copy()
    registry.add(*EXTRA_REGISTRY, ignore_duplicates=True)
    states = (canonicalize_state_dict(group) for _, group in tensor_groups(content))
    state = next((state for state in states if any(known.detect(state) for known in registry)), None)
    if state is None:
        raise UserError(f"{path} holds no architecture that spandrel recognises. Give its own card as the method.")
    entry = fitting_entry(content, state, path, "the architecture that spandrel recognised")
    try:
        with torch.random.fork_rng(devices=[]):
            found = registry.load(entry.tensors)
    except Exception as error:  # Each architecture reads the shapes in its own way, and fails in its own.
        raise UserError(f"{path} does not fit the architecture that spandrel sees in it: {described(error)}") from error
    name = found.architecture.name
    if (found.purpose, found.scale, found.input_channels, found.output_channels) != ("Restoration", 1, 3, 3):
        raise UserError(
            f"{path} does not restore RGB images at their own size. It holds {name} for {found.purpose}, "
            f"at scale {found.scale}, from {found.input_channels} channels to {found.output_channels}."
        )
    return f"{name}, under '{entry.name}'" if entry.name else name, _Recognised(found).eval()

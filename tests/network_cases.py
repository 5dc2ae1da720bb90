"""Every card's network, at a size that is quick to test."""

import importlib.util

import pytest
import torch

from derainbench.methods.building import build_network
from derainbench.methods.library import CardLibrary, load_card

NAMES = [name for name in CardLibrary().names if load_card(name).network]
SMALL = {"width": 8, "blocks": [1] * 7}
_SMALL_ARGUMENTS = {"FreqMamba": SMALL, "MambaIR": SMALL, "DerainNet": {"width": 16}, "GSDerainNet": {"depth": 4}}


def available_card(name, changes=None):
    card = load_card(name, changes)
    if not all(map(importlib.util.find_spec, card.needs)):
        pytest.skip(f"needs {', '.join(card.needs)}")
    return card


def small_card(name, changes=None):
    card = available_card(name, changes)
    return card.model_copy(update={"arguments": card.arguments | _SMALL_ARGUMENTS.get(card.architecture, {})})


def small_network(name, **arguments):
    torch.manual_seed(0)
    return build_network(small_card(name), **arguments)


def relative_error(found, expected):
    assert found.shape == expected.shape
    return float(((found.double() - expected.double()).norm() / expected.double().norm()).detach())

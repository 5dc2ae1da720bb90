"""Reproduces the FreqMamba and GSDerainNet image-deraining papers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import nn


def create(name: str, **overrides: Any) -> "nn.Module":
    """An untrained network that maps N x 3 x H x W RGB in [0, 1] to the same shape, for any H and W.

    `name` is a method or the path of a card; `overrides` replace arguments in the card.
    """
    from derainbench.methods.building import build_network
    from derainbench.methods.library import load_card

    return build_network(load_card(name), **overrides)

"""Tries a network before it trains, so that no fault waits until the end."""

import math

import numpy as np
import torch

from derainbench.methods.building import build_network, described
from derainbench.methods.cards import Card, Tiling
from derainbench.methods.recipes import Recipe
from derainbench.methods.tiling import Restorer
from derainbench.ops.tensors import base_filter_of
from derainbench.support.errors import UserError
from derainbench.training.losses import batch_loss

# Padded to any power of two up to 64, one of these sides is no multiple of the next.
_ODD_HEIGHT, _ODD_WIDTH = 129, 161
_MULTIPLES = (2, 4, 8, 16, 32, 64, 128)


def try_out(card: Card, recipe: Recipe, device: torch.device) -> None:
    if (fault := _first_fault(card, recipe, device)) is None:
        return
    for multiple in _MULTIPLES:
        if _first_fault(card.model_copy(update={"multiple": multiple}), recipe, device) is None:
            raise UserError(
                f"{card.title} needs sides that are multiples of {multiple}. Add `multiple: {multiple}` to its card, "
                f"and images are padded and cropped for it. It {fault}"
            )
    raise UserError(
        f"{card.title} {fault}\nIf its images' sides must be multiples of some N, add `multiple: N` to its card."
    )


@torch.no_grad()
def _first_fault(card: Card, recipe: Recipe, device: torch.device) -> str | None:
    network, noise = build_network(card).to(device), np.random.default_rng(0)
    try:
        case = f"an image of {_ODD_WIDTH} x {_ODD_HEIGHT}"
        Restorer(network, Tiling())(noise.integers(0, 256, (_ODD_HEIGHT, _ODD_WIDTH, 3), np.uint8))
        network.train()
        for patch, batch in dict.fromkeys(stage[1:] for stage in recipe.stages):
            case = f"training patches of {patch} x {patch}"
            size = min(2, math.ceil(batch / (recipe.micro_batches or 1)))  # Batch statistics may need two.
            images, base_filter = torch.rand(size, 3, patch, patch, device=device), base_filter_of(network)
            batch_loss(recipe.loss, network, [images] if base_filter is None else [images, base_filter(images)], images)
    except Exception as error:  # It is the user's code.
        return f"fails on {case}: {described(error)}"
    return None

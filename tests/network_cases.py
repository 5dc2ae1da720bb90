"""Every card's network, at a size that is quick to test."""

import importlib.util

import pytest
import torch

from derainbench.methods.building import build_network
from derainbench.methods.library import CardLibrary, load_card

NAMES = [name for name in CardLibrary().names if load_card(name).network]
SMALL = {"width": 8, "blocks": [1] * 7}
_SMALL_ARGUMENTS = {"FreqMamba": SMALL, "MambaIR": SMALL, "DerainNet": {"width": 16}, "GSDerainNet": {"depth": 4}}
# By method, for those whose full size is too slow to test.
NARROWED = {
    "aecr-net": {"width": 8},
    "brn": {"width": 8, "stages": 2},
    "fourmer": {"width": 8, "depth": 1},
    "freqmamba-released": {"width": 8, "blocks": [1, 0, 0, 1, 0, 0, 1]},
    "ir-sde": {"width": 8, "depth": 1, "sampling_steps": 10},
    "kind": {"width": 4},
    "kind++": {"width": 4},
    "mprnet": {"n_feat": 8, "scale_unetfeats": 4, "scale_orsnetfeats": 4, "num_cab": 1},
    "msbdn": {"width": 4, "blocks": 1},
    "mspfn": {"width": 8, "fusions": 1},
    "nafnet": {"width": 8, "enc_blk_nums": [1, 1], "dec_blk_nums": [1, 1]},
    "restormer": {"dim": 8, "num_blocks": [1, 1, 1, 1], "num_refinement_blocks": 1},
    "snr-aware": {"width": 8, "layers": 1},
    "uretinex-net": {"width": 8},
    "vmambair": {"width": 8, "blocks": [1, 0, 0, 1, 0, 0, 1]},
}


def available_card(name, changes=None):
    card = load_card(name, changes)
    if not all(map(importlib.util.find_spec, card.needs)):
        pytest.skip(f"needs {', '.join(card.needs)}")
    return card


def small_card(name, changes=None):
    card = available_card(name, changes)
    small = NARROWED.get(card.method) or _SMALL_ARGUMENTS.get(card.architecture, {})
    return card.model_copy(update={"arguments": card.arguments | small})


def small_network(name, **arguments):
    torch.manual_seed(0)
    return build_network(small_card(name), **arguments)


def relative_error(found, expected):
    assert found.shape == expected.shape
    return float(((found.double() - expected.double()).norm() / expected.double().norm()).detach())

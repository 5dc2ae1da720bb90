"""Exact tiles stay exact when a card's arguments change."""

import numpy as np
import pytest
import torch
from pictures import scene

import derainbench
from derainbench.methods.cards import Tiling
from derainbench.methods.library import CardLibrary, load_card
from derainbench.methods.reach import measured_reach
from derainbench.methods.tiling import Restorer


@pytest.mark.parametrize(
    ("name", "arguments", "layers"),
    [
        ("gsderainnet", {"depth": 40}, 40),
        ("gsderainnet", {"depth": 200, "filter": "none"}, 200),
        ("prenet", {"stages": 9}, 9 * 13),
    ],
)
def test_each_3_by_3_layer_on_the_longest_path_adds_a_pixel(name, arguments, layers):
    network = derainbench.create(name, width=2, **arguments)
    assert measured_reach(network, load_card(name).tiling.margin, limit=512) == layers


@pytest.mark.parametrize("name", [name for name in CardLibrary().names if load_card(name).tiling.exact])
def test_a_cards_own_arguments_need_no_wider_margin(name):
    margin = load_card(name).tiling.margin
    assert margin / 2 < measured_reach(derainbench.create(name, width=2), margin, limit=512) <= margin


def test_tiles_of_a_network_that_sees_beyond_its_cards_margin_equal_the_whole():
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 3, (3, 41), padding=(1, 20)), torch.nn.Sigmoid())
    photo, restore = scene(0, 150, 100) / np.float32(255), Restorer(network, Tiling(tile=40, margin=4, exact=True))
    assert len(restore.boxes(100, 150)) > 1 and not restore.blends(100, 150)
    np.testing.assert_allclose(restore(photo), Restorer(network, Tiling())(photo), atol=1e-5)


def test_a_network_that_sees_everything_is_blended_and_said_to_be():
    restore = Restorer(derainbench.create("rescan", width=2, stages=1), Tiling(tile=40, margin=4, exact=True))
    assert restore.blends(100, 150) and not restore.blends(40, 40)
    assert not Restorer(restore.network, restore.tiling, whole_pixels=100 * 150).blends(100, 150)

"""MAC counts against values worked out by hand, and against the committed record."""

import csv
import math

import pytest
import torch
from network_cases import NAMES, small_network
from torch import nn

import derainbench
from derainbench.measure.macs import count_macs
from derainbench.ops.filters import low_pass
from derainbench.support.errors import UserError
from derainbench.support.locations import PROJECT

with (PROJECT / "results/recorded/costs.csv").open() as file:
    RECORDED = {row["method"]: row for row in csv.DictReader(file) if row["network"] == "full size"}


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, images):
        return self.function(images)


def test_convolutions_products_and_attention():
    layers = nn.Sequential(nn.Conv2d(3, 8, 5, stride=2, padding=2), nn.Conv2d(8, 8, 3, padding=1, groups=4))
    assert count_macs(layers, 16) == {"dense": 8 * 8 * 8 * (3 * 25) + 8 * 8 * 8 * (2 * 9)}
    assert count_macs(nn.Linear(16, 5), 16) == {"dense": 3 * 16 * 16 * 5}
    attention = Applying(lambda x: nn.functional.scaled_dot_product_attention(x, x, x))
    assert count_macs(attention, 16) == {"dense": 3 * 2 * 16**3}


def test_a_complex_fft_costs_two_real_ones():
    real = 3 * 1.25 * 256 * 8
    assert count_macs(Applying(lambda x: torch.fft.rfft2(x).abs()), 16) == {"fft": real}
    assert count_macs(Applying(lambda x: torch.fft.fft2(x).abs()), 16) == {"fft": 2 * real}


def test_an_operator_of_unknown_cost_is_refused():
    with pytest.raises(UserError, match="aten::cumsum"):
        count_macs(Applying(lambda x: x.cumsum(2)), 16)


@pytest.mark.parametrize("states", [4, 3])
def test_freqmamba_with_one_block(states):
    network = derainbench.create("freqmamba", width=8, blocks=[1, 0, 0, 0, 0, 0, 0], states=[states] * 7, prior=False)
    pixels, width, rank = 32 * 32, 8, 1
    values = pixels * width
    # Each level has a quarter of the pixels and twice the width of the one above, so all three cost the same.
    down, up = 3 * 9 * values * width // 2, 3 * 9 * values * 2 * width
    stem, merges, head = 9 * values * 3, 2 * values * 2 * width, 9 * pixels * 2 * width * 3
    mamba = 9 * values + values * 4 * (2 * states + rank)
    fourier = values * width + 4 * (32 * 17) * width * width
    block = values * width + 2 * mamba + fourier + 3 * values * width
    assert count_macs(network, 32) == {
        "dense": stem + block + down + up + merges + head,
        "fft": 2 * width * 1.25 * pixels * 10,
        "scan": 2 * 4 * values * (4 * states + rank + 2),  # two scans in four directions
        "wavelet": 2 * 2 * values,  # there and back, over two levels
        "normalise_and_resize": 3 * 5 * values,  # fvcore counts five for a layer norm
    }


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("gs", 3 * 96**2 * (2.5 * math.log2(96**2) + 1)),  # 32 and a margin of 30 on each side, rounded up
        ("guided", 3 * 32**2 * 16),
        ("bilateral", 3 * 32**2 * 3 * math.pi * 15**2),
    ],
)
def test_gsderainnet_with_each_filter(name, cost):
    dense = 32**2 * 9 * (3 * 16 + 24 * 16 * 16 + 16 * 3)
    assert count_macs(derainbench.create("gsderainnet", filter=name), 32) == pytest.approx(
        {"dense": dense, "filter": cost}
    )


def test_making_a_filters_response_is_not_counted():
    assert "dense" not in count_macs(Applying(low_pass("gs")), 32)


def test_the_gs_filter_is_charged_for_every_tile_that_it_transforms(monkeypatch):
    sizes, transform, gs_filter = [], torch.fft.rfft2, low_pass("gs")
    monkeypatch.setattr(torch.fft, "rfft2", lambda tile: sizes.append(tile[0, 0].numel()) or transform(tile))
    gs_filter(torch.zeros(1, 3, 600, 1200))
    assert len(sizes) == 6
    assert gs_filter.untraced_macs(600, 1200) == pytest.approx(sum(3 * n * (2.5 * math.log2(n) + 1) for n in sizes))


@pytest.mark.parametrize("name", [name for name in RECORDED if name not in ("freqmamba", "mambair")])
def test_the_recorded_counts(name):
    assert_as_recorded(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["freqmamba", "mambair"])
def test_the_recorded_counts_of_the_large_networks(name):
    assert_as_recorded(name)


def assert_as_recorded(name):
    counts, row = count_macs(derainbench.create(name), 256), RECORDED[name]
    expected = float(row["gmacs"]), float(row["gmacs_full"])
    assert (counts.get("dense", 0) / 1e9, sum(counts.values()) / 1e9) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("freqmamba-no-") and "loss" not in name])
def test_each_ablation_drops_the_kind_of_work_that_it_removes(name):
    full, less = (count_macs(small_network(card), 32) for card in ("freqmamba", name))
    dropped = {kind for kind in ("fft", "wavelet", "scan") if less.get(kind, 0) < full[kind]}
    assert dropped == {"freqmamba-no-fourier": {"fft"}, "freqmamba-no-band": {"wavelet", "scan"}}.get(name, {"scan"})

"""Networks with no released weights to score: checked against their authors' code by size and fingerprint."""

import math

import numpy as np
import pytest
import torch
from fingerprints import filled, fingerprint
from network_cases import NARROWED, available_card, small_card, small_network
from pictures import scene
from scipy import linalg, ndimage
from shared_files import shared
from torch import nn
from torch.nn import functional

import derainbench
from derainbench.images import read_image
from derainbench.measure.cost import measure_cost
from derainbench.measure.macs import count_macs
from derainbench.methods.building import build_network
from derainbench.networks import unet
from derainbench.networks.baselines.aecr_net import DeformableConv, WhiteningConv
from derainbench.networks.baselines.snr_aware import signal_to_noise
from derainbench.ops.tensors import to_tensor
from derainbench.training.losses import batch_loss
from derainbench.training.optimisers import OPTIMISERS


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("aecr-net", {}, 2_614_229),
        ("freqmamba-released", {}, 8_934_172),
        ("ir-sde", {}, 137_147_523),
        ("msbdn", {}, 31_353_061),
        ("mspfn", {}, 15_823_424),
        ("mspfn", {"blocks": [1, 3, 3]}, 20_995_776),
        ("nafnet", {}, pytest.approx(17.11e6, abs=5e3)),
        ("snr-aware", {}, 39_124_099),
        ("vmambair", {}, 28_709_875),
    ],
    ids=str,
)
def test_the_size_is_the_authors(name, arguments, expected):
    with torch.device("meta"):
        network = build_network(available_card(name), **arguments)
    assert sum(parameter.numel() for parameter in network.parameters()) == expected


# From the authors' classes, with plain stand-ins for their compiled parts. Each ends with the error allowed.
FINGERPRINTS = {
    "aecr-net": (0.244795, 0.223446, 0.559341, 0.006202, 0.261300, 2e-5),
    "freqmamba-released": (0.384166, 0.290059, 0.377823, 0.341877, 0.030837, 1e-4),
    "ir-sde": (0.378200, 0.176447, 0.836353, 0.287190, 0.009634, 2e-5),
    "msbdn": (-0.674278, 17.4481, -2.90247, 2.93528, -5.90224, 2e-3),
    "snr-aware": (0.733262, 0.465459, 1.37072, 0.308825, -0.074987, 2e-5),
    "vmambair": (-1.93213, 1.79642, -0.248596, -4.31926, -1.50597, 1e-4),
}


@pytest.mark.parametrize("name", FINGERPRINTS)
@torch.no_grad()
def test_the_fingerprint_is_the_authors(name, monkeypatch):
    pixels = read_image(shared("data/Rain100L/rainy/rain-001.png"))
    image = to_tensor(pixels[:32, : 64 if name == "freqmamba-released" else 48])
    # The U-Net numbers the channels of a shuffle in another order than PyTorch, which the fill would notice.
    for ours, theirs in (("pixel_shuffle", nn.PixelShuffle(2)), ("pixel_unshuffle", nn.PixelUnshuffle(2))):
        monkeypatch.setattr(unet, ours, lambda maps, f=theirs: f(maps.movedim(3, 1)).movedim(1, 3).contiguous())
    network = filled(derainbench.create(name))
    if name == "ir-sde":
        output = network.predictor(image.flip(3) - image, image, torch.tensor([50]))
    elif name == "snr-aware":
        output = network.guided(image, torch.linspace(0, 1, 48).expand(1, 1, 32, 48))
    else:
        output = network(image)
    *expected, allowed = FINGERPRINTS[name]
    assert fingerprint(output) == pytest.approx(expected, abs=allowed)


def degraded_and_clean(task, side=32):
    clean = to_tensor(scene(0)[:side, :side])
    streaks = (torch.arange(side)[:, None] // 3 + torch.arange(side)) % 7 == 0
    return {"rain": clean + 0.2 * streaks, "dark": clean / 4, "haze": 0.6 * clean + 0.36}[task], clean


@pytest.mark.parametrize("name", NARROWED)
def test_it_learns_to_beat_its_input(name):
    """With SOAP, which needs a third of Adam's steps. A sampler must be nearly right before it helps at all."""
    arguments, steps, batch = ({"sampling_steps": 100}, 260, 8) if name == "ir-sde" else ({}, 30, 1)
    card, network = small_card(name, {"recipe": {"learning_rate": 1e-2}}), small_network(name, **arguments)
    images, clean = (image.expand(batch, -1, -1, -1) for image in degraded_and_clean(card.tasks[0], side=8))
    optimiser = OPTIMISERS["soap"](list(network.parameters()), card.recipe.model_copy(update={"betas": None}))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        batch_loss(card.recipe.loss, network, [images], clean).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        assert functional.mse_loss(network.eval()(images), clean) < functional.mse_loss(images, clean) / 2


@pytest.mark.parametrize("name", NARROWED)
def test_every_operator_has_a_cost(name):
    assert count_macs(small_network(name), 32)["dense"] > 0


class KnowingPredictor(nn.Module):
    """Gives the noise that a state truly holds, by the paper's formulae for its 100 steps."""

    def __init__(self, clean):
        super().__init__()
        f = [math.cos((k / 102 + 0.008) / 1.008 * math.pi / 2) ** 2 for k in range(102)]
        sums = np.cumsum([0, *(1 - f[t + 1] / f[0] for t in range(1, 101))])
        self.clean, self.left = clean, torch.tensor(0.005 ** (sums / sums[-1])).view(-1, 1, 1, 1)

    def forward(self, state, images, time):
        left = self.left[time]
        return ((state - (self.clean - images) * left) / (10 / 255 * (1 - left**2).sqrt())).float()


def test_with_the_true_noise_the_sampler_finds_the_clean_image():
    network, (images, clean) = small_network("ir-sde", sampling_steps=100), degraded_and_clean("rain")
    network.predictor = KnowingPredictor(clean)
    assert (network(images) - clean).abs().mean() < 1 / 255


@torch.no_grad()
def test_sampling_repeats_for_each_image_and_leaves_the_callers_generator_alone():
    network, images = small_network("ir-sde").eval(), torch.rand(2, 3, 9, 10)
    state, together = torch.get_rng_state(), network(images)
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(1)
    torch.testing.assert_close(network(images[1:]), together[1:], atol=1e-3, rtol=1e-3)
    assert not torch.allclose(small_network("ir-sde", seed=1)(images), together, atol=0.01)


def test_the_cost_of_sampling_is_that_of_all_its_steps():
    counted = count_macs(small_network("ir-sde"), 16)["dense"]
    assert measure_cost(small_card("ir-sde"), 16, seconds=0.01)["gmacs"] == pytest.approx(counted / 1e9)


def test_the_snr_map_matches_scipy():
    image = to_tensor(scene(1)) + torch.rand(1, 3, 40, 48, generator=torch.Generator().manual_seed(0)) / 10
    grey = np.tensordot([0.299, 0.587, 0.114], image[0].double().numpy(), 1)
    blurred = ndimage.uniform_filter(grey, 5, mode="mirror")
    ratio = blurred / (abs(grey - blurred) + 1e-4)
    np.testing.assert_allclose(signal_to_noise(image.double())[0, 0], ratio / (ratio.max() + 1e-4), rtol=1e-6)


@torch.no_grad()
def test_with_no_trusted_patch_attention_weighs_all_alike():
    layer, tokens = small_network("snr-aware").long_range[0], torch.randn(1, 5, 128)
    found = layer(tokens, torch.zeros(1, 1, 1, 5, dtype=torch.bool))
    layer.projections[0].weight.zero_()
    torch.testing.assert_close(found, layer(tokens, torch.ones(1, 1, 1, 5, dtype=torch.bool)))


@torch.no_grad()
def test_the_deformable_layer_matches_scipys_interpolation():
    torch.manual_seed(0)
    layer, maps = DeformableConv(2).double(), torch.rand(1, 2, 5, 7, dtype=torch.float64)
    nn.init.normal_(layer.steering.weight)
    steering, expected = layer.steering(maps)[0].numpy(), layer.bias.numpy()[:, None, None]
    for tap, (row, column) in enumerate(np.ndindex(3, 3)):
        places = np.indices((5, 7)) + np.array([row - 1, column - 1])[:, None, None] + steering[2 * tap : 2 * tap + 2]
        samples = [ndimage.map_coordinates(plane, places, order=1, mode="grid-constant") for plane in maps[0].numpy()]
        weighed = np.array(samples) / (1 + np.exp(-steering[18 + tap]))
        expected = expected + np.tensordot(layer.weight[..., row, column].numpy(), weighed, 1)
    np.testing.assert_allclose(layer(maps)[0], expected, atol=1e-9)


@torch.no_grad()
def test_whitening_approaches_the_inverse_root_of_the_patches_covariance():
    torch.manual_seed(0)
    layer, images = WhiteningConv(), torch.rand(8, 3, 60, 60) + 0.1 * torch.rand(8, 1, 1, 1)
    in_training = [layer(images) for _ in range(90)][-1]
    padded = np.pad(images.numpy(), [(0, 0), (0, 0), (1, 0), (1, 0)])[..., :60, :60]
    patches = padded.reshape(8, 3, 20, 3, 20, 3).transpose(1, 3, 5, 0, 2, 4).reshape(27, -1)
    np.testing.assert_allclose(layer.whitening, linalg.inv(linalg.sqrtm(np.cov(patches))), atol=0.03)
    torch.testing.assert_close(layer.eval()(images), in_training, atol=2e-3, rtol=0)

"""URetinex-Net, Fourmer, BRN, KinD and RESCAN, against values computed with their authors' own code and weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from network_cases import small_card, small_network
from pictures import load, rainy, save, scene
from shared_files import shared
from skimage import color, filters

import derainbench
from derainbench.datasets.assets import assets
from derainbench.datasets.importing.assets import import_assets
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.measure.macs import count_macs
from derainbench.methods.building import build_network
from derainbench.methods.library import load_card
from derainbench.methods.pickles import read_pickled
from derainbench.methods.released_formats import read_tensorflow_data
from derainbench.methods.tiling import Restorer
from derainbench.methods.weights import load_method
from derainbench.metrics.fidelity import psnr
from derainbench.networks.baselines.retinex import mean_ratio, with_ratio
from derainbench.ops.tensors import to_pixels, to_tensor
from derainbench.support.errors import UserError
from derainbench.training.loading import temporary_pairs
from derainbench.training.steps import Learner

PARAMETERS = {
    "brn": 412_518,
    "fourmer": 1_337_123,
    "fourmer-low-light": 84_491,
    "kind": 8_016_008,
    "kind++": 8_274_508,
    "uretinex-net": 340_105,
    "uretinex-net-truth": 340_105 + 20_548,
}


def lol(name="1.png"):
    return load(shared(f"data/LOL-v1/eval15/low/{name}")), load(shared(f"data/LOL-v1/eval15/high/{name}"))


def rain100l():
    return load(shared("data/Rain100L/rainy/rain-001.png")), load(shared("data/Rain100L/norain-001.png"))


def restorer(method, weights):
    card, network = load_method(shared(f"weights/{weights}"), load_card(method))
    return Restorer(network, card.tiling)


@pytest.mark.parametrize(("name", "expected"), PARAMETERS.items())
def test_sizes_are_the_authors(name, expected):
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in derainbench.create(name).parameters()) == expected


def test_the_deraining_fourmer_has_the_authors_size_at_another_width_too():
    assert sum(parameter.numel() for parameter in derainbench.create("fourmer", width=16).parameters()) == 343_955


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_operator_has_a_cost(name):
    counts = count_macs(build_network(small_card(name)), 32)
    assert counts["dense"] > 0 and ("fft" in counts) == name.startswith("fourmer")


def test_brn_costs_what_its_used_layers_do():
    biases = 32 * (1 + 4 + 6) + 3 + 32 * (1 + 4 + 10) + 3
    assert count_macs(derainbench.create("brn"), 8)["dense"] == 8 * 8**2 * (375_526 - biases)


@pytest.mark.parametrize(
    ("name", "steps", "rate"),
    [
        ("brn", 60, 1e-2),
        ("fourmer", 100, 1e-2),
        ("fourmer-low-light", 15, 5e-3),
        ("uretinex-net", 50, 1e-2),
        ("kind", 60, 1e-2),
        ("kind++", 60, 1e-2),
    ],
)
def test_it_learns_one_pair(name, steps, rate):
    recipe = {"iterations": steps, "patch": 24, "batch": 1, "learning_rate": rate, "augment": "none"}
    card, clean = small_card(name, {"recipe": recipe | {"schedule": "cosine"}}), scene(0, 24, 24)
    degraded = clean // 5 if "dark" in card.tasks else np.maximum(rainy(clean), rainy(clean, 1)) // 2 + 100
    learner = Learner(card, card.recipe, 0, torch.device("cpu"))

    def score(truth=None):
        return psnr(Restorer(learner.network, card.tiling)(degraded, truth=truth), clean, "rgb")

    # KinD's stretch alone beats a dark input, so the gain is asked of the mode that does not blend it in.
    truth = clean if name.startswith("kind") else None
    untrained = score(truth)
    pair = Pair("0", save("input.png", degraded), save("truth.png", clean))
    with temporary_pairs(Split("one", "train", "rain", Path(), (pair,))) as pairs:
        for iteration in range(steps):
            learner.step(iteration, learner.sampler(pairs))
    assert score() > 1 + psnr(degraded, clean, "rgb") and score(truth) > 1 + untrained


@pytest.mark.parametrize("name", ["brn", "fourmer-low-light", "uretinex-net-truth"])
def test_the_files_that_a_card_names_are_imported_by_their_checksums(name):
    card = load_card(name)
    import_assets("weights", shared("weights"))
    assert assets()[Path(card.weights[0].file).parts[0]].is_imported
    for weights in card.weights:
        assert load_method(card.weights_path(weights), card)[0] == card


def test_brn_on_the_first_image_of_rain100l():
    degraded, truth = rain100l()
    restored = restorer("brn", "BRN/Rain100L/net_latest.pth")(degraded)
    assert [psnr(restored, truth, name) for name in ("y", "rgb")] == pytest.approx([38.352, 37.001], abs=0.005)


@pytest.mark.parametrize(("name", "score"), [("uretinex-net", 20.208), ("uretinex-net-truth", 22.041)])
def test_uretinex_on_the_first_image_of_lol(name, score):
    (dark, truth), restore = lol(), restorer(name, "URetinex-Net/L_adjust.pth")
    restored = restore(dark, truth=truth if load_card(name).sees_truth else None)
    assert psnr(restored, truth, "rgb") == pytest.approx(score, abs=0.005)


def test_uretinex_names_a_missing_second_file():
    Path("L_adjust.pth").symlink_to(shared("weights/URetinex-Net/L_adjust.pth"))
    with pytest.raises(UserError, match=r"init_high\.pth is missing"):
        load_method(Path("L_adjust.pth"), load_card("uretinex-net-truth"))


def test_uretinex_loads_a_plain_state_dict_too():
    torch.save({"state_dict": (state := derainbench.create("uretinex-net").state_dict())}, "mine.pth")
    torch.testing.assert_close(derainbench.load("uretinex-net", "mine.pth").state_dict(), state)


def test_fourmer_on_the_first_image_of_lol():
    (dark, truth), restore = lol(), restorer("fourmer-low-light", "Fourmer/LOL/0_bestavg.pth")
    assert psnr(restore(dark), truth, "rgb") == pytest.approx(20.677, abs=0.005)


_DECOMPOSITION = {
    **{f"g_conv{level + 1}_1": f"body.down.{level}.0" for level in range(3)},
    **{f"g_up_{level + 1}": f"body.up.{level}" for level in range(2)},
    **{f"g_conv{level + 8}_1": f"body.merge.{level}.0" for level in range(2)},
    **{"g_conv10": "to_reflectance", "l_conv1_2": "shallow.0", "l_conv1_4": "to_light"},
}
_ADJUSTMENT = {f"conv_{number + 1}": str(2 * number) for number in range(4)}


def load_subnet(subnet, folder, layers):
    like, parts = subnet.state_dict(), {"weights": "weight", "biases": "bias"}
    names = {f"{theirs}/{part}": f"{ours}.{key}" for theirs, ours in layers.items() for part, key in parts.items()}
    names = {name: key for name, key in names.items() if key in like}
    subnet.load_state_dict(
        read_tensorflow_data(shared(f"weights/{folder}/model.ckpt.data-00000-of-00001"), names, like)
    )


@pytest.mark.parametrize(
    ("name", "means", "ratio", "score"),
    [("KinD", [0.60038, 0.30089, 0.75799], 2.9628, 20.072), ("KinD++", [0.54202, 0.32071, 0.83975], 2.4183, 19.932)],
)
@torch.no_grad()
def test_kinds_two_released_subnets(name, means, ratio, score):
    network, (dark, truth) = derainbench.create(name).eval(), lol()
    load_subnet(network.decompose, f"{name}/decom", _DECOMPOSITION)
    load_subnet(network.adjust, f"{name}/adjust", _ADJUSTMENT)
    (reflectance, light), (_, true_light) = (
        network.decompose(network.base_filter(to_tensor(x))) for x in (dark, truth)
    )
    adjusted = network.adjust(with_ratio(light, 5))
    assert [float(maps.mean()) for maps in (reflectance, light, adjusted)] == pytest.approx(means, abs=2e-5)
    assert float(mean_ratio(true_light, light)) == pytest.approx(ratio, abs=2e-4)
    assert psnr(to_pixels(reflectance * adjusted), truth, "rgb") == pytest.approx(score, abs=0.005)


def test_kind_stretches_the_whole_image_and_not_each_tile():
    card, photo = small_card("kind", {"tiling": {"tile": 32, "margin": 8}}), scene(0, 96, 64) // 4
    network, given = build_network(card), []
    network.decompose.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0]))
    Restorer(network, card.tiling)(photo)
    stretched = (photo[:40, :40] - photo.min()) / np.ptp(photo)
    np.testing.assert_allclose(given[0][0].permute(1, 2, 0), stretched, atol=1e-6)


@pytest.mark.parametrize("name", ["kind", "kind++"])
@torch.no_grad()
def test_kinds_two_scripts_given_the_outputs_of_its_parts(name):
    network, (dark, truth) = small_network(name).eval(), (to_tensor(scene(0) // 4), to_tensor(scene(1)))
    network.decompose.to_reflectance.bias -= 1  # dark enough to be darkened further
    for layer in network.restore.exit.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.bias -= 2  # and restored too dark, so that KinD++ adds to its ratio
    stretched, true_stretched = ((x - x.min()) / (x.max() - x.min()) for x in (dark, truth))
    (reflectance, light), (true_reflectance, true_light) = map(network.decompose, (stretched, true_stretched))
    restored = network.restore(reflectance, light)

    def relit(ratio):
        return restored * network.adjust(torch.cat([light, torch.full_like(light, ratio)], dim=1))

    grey = filters.gaussian(color.rgb2gray(reflectance[0].numpy(), channel_axis=0), 3)
    darkened = torch.from_numpy(np.minimum(np.sqrt(2 * grey), 1)) * (relit(5) if name == "kind" else restored)
    torch.testing.assert_close(network(dark), light * stretched + (1 - light) * darkened)
    ratio, shortfall = (true_light / (light + 1e-4)).mean(), (true_reflectance / (restored + 1e-4)).mean()
    assert shortfall > 1.1
    torch.testing.assert_close(network(dark, truth=truth), relit(ratio if name == "kind" else ratio + shortfall))


def rescan_tensors(theirs):
    stacked = {
        **{"from_input": ["conv_xz", "conv_xr", "conv_xn"], "gates_from_memory": ["conv_hz", "conv_hr"]},
        **{"proposal_from_memory": ["conv_hn"], "gate.1": ["se.fc.0"], "gate.3": ["se.fc.2"]},
    }
    layers = {
        f"units.{n}.{ours}": [f"rnns.{n}.{x}" for x in parts] for n in range(5) for ours, parts in stacked.items()
    }
    layers |= {"mix": ["dec.0"], "gate.1": ["dec.1.fc.0"], "gate.3": ["dec.1.fc.2"], "to_rain": ["dec.3"]}
    return {
        f"{ours}.{kind}": torch.cat([theirs[f"{part}.{kind}"] for part in parts])
        for ours, parts in layers.items()
        for kind in ("weight", "bias")
    }


def test_rescan_with_weights_that_others_trained():
    """Their training scenes may be Rain100L's, so they check the network and fill no cell. They take BGR."""
    theirs = read_pickled(shared("weights/RESCAN/RainLight/latest"))["net"]
    network, (degraded, truth) = derainbench.create("rescan"), rain100l()
    like = network.state_dict()
    network.load_state_dict({key: tensor.view_as(like[key]) for key, tensor in rescan_tensors(theirs).items()})
    restored = Restorer(network, load_card("rescan").tiling)(degraded[..., ::-1])[..., ::-1]
    assert psnr(restored, truth) == pytest.approx(38.781, abs=0.005)

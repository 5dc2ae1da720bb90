"""Every card that has a network."""

from pathlib import Path

import pytest
import torch
from network_cases import NAMES, SMALL, available_card, small_card, small_network
from pictures import own_set

import derainbench
from derainbench.methods.building import build_network
from derainbench.methods.library import load_card
from derainbench.methods.tensor_files import write_tensors
from derainbench.methods.weights import load_method
from derainbench.ops.simd.threads import plain_layers
from derainbench.scan.dispatch import scanning_with
from derainbench.scan.reference import reference_scan
from derainbench.support.errors import UserError
from derainbench.training.loading import temporary_pairs
from derainbench.training.steps import Learner

# Counted in the authors' own models or released files.
PARAMETERS = {
    **{"gsderainnet": 57_369, "ddn": 57_369, "derainnet": 754_691, "dualcnn": 672_833, "umrl": 984_356},
    **{"rescan": 149_823, "prenet": 168_963, "mprnet": 3_637_249, "restormer": 26_126_644, "mambair": 30_750_424},
    **{"retinexnet": 444_613, "zero-dce": 79_416, "fecnet": 151_977, "dehazenet": 8_305, "griddehazenet": 958_051},
}


def parameter_count(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("name", NAMES)
def test_odd_sizes_a_training_step_and_saving(name):
    changes = {"recipe": {"iterations": 2, "patch": 32, "batch": 2}} if load_card(name).recipe else None
    card = small_card(name, changes)
    network = build_network(card)
    if card.recipe:
        learner = Learner(card, card.recipe, 0, torch.device("cpu"))
        network, before = learner.network, [p.detach().clone() for p in learner.network.parameters()]
        with temporary_pairs(own_set("own", "train", range(2))) as pairs:
            learner.step(0, learner.sampler(pairs))
        assert all(p.grad is not None and p.grad.isfinite().all() for p in network.parameters() if p.requires_grad)
        assert not all(map(torch.equal, before, network.parameters(), strict=True))

    write_tensors(Path("w.safetensors"), network.state_dict(), {"card": card.model_dump(mode="json")})
    loaded = load_method(Path("w.safetensors"))[1] if network.state_dict() else build_network(card)
    with torch.no_grad():
        for shape in [(1, 3, 1, 1), (2, 3, 97, 33), (1, 3, 2, 19)]:
            output = network.eval()(images := torch.rand(shape))
            assert output.shape == shape
            assert output.isfinite().all()
            assert torch.equal(loaded(images), output)


@pytest.mark.parametrize(("name", "expected"), PARAMETERS.items())
def test_parameter_counts(name, expected):
    assert parameter_count(build_network(available_card(name))) == expected


def test_freqmamba_has_the_multiple_of_four_nearest_to_its_printed_size():
    with torch.device("meta"):
        gaps = {w: abs(parameter_count(derainbench.create("FreqMamba", width=w)) - 14.52e6) for w in (44, 48, 52)}
    assert min(gaps, key=gaps.get) == load_card("freqmamba").arguments["width"]


@pytest.mark.parametrize("name", ["freqmamba", "gsderainnet"])
def test_the_full_networks_take_a_test_image(name):
    with torch.no_grad():
        assert derainbench.create(name).eval()(torch.rand(1, 3, 321, 481)).shape == (1, 3, 321, 481)


@pytest.mark.parametrize("name", ["freqmamba", "gsderainnet"])
@pytest.mark.parametrize("shape", [(2, 3, 32, 32), (1, 3, 1, 1), (1, 3, 97, 33)])
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_a_black_batch_gives_every_parameter_a_finite_gradient(name, shape, precision):
    from derainbench.training.losses import batch_loss

    card, black = load_card(name), torch.zeros(shape)
    network = small_network(name)
    with torch.autocast("cpu", enabled=precision == torch.bfloat16):
        loss = batch_loss(card.recipe.loss, network, [black], black)
    loss.backward()
    assert loss.dtype == torch.float32
    assert all(p.grad is not None and p.grad.isfinite().all() for p in network.parameters())


@pytest.mark.parametrize(
    ("name", "arguments"), [("freqmamba", SMALL), ("gsderainnet", {"depth": 6}), ("derainnet", {"width": 16})]
)
def test_fused_kernels_give_the_plain_network_and_its_gradients(name, arguments):
    torch.manual_seed(0)
    network, images = derainbench.create(name, **arguments), torch.rand(2, 3, 32, 27)

    def result_and_gradient():
        change = network(images) - images
        return change, torch.cat(
            [g.flatten() for g in torch.autograd.grad(change.square().sum(), [*network.parameters()])]
        )

    fused = result_and_gradient()
    with plain_layers(), scanning_with(reference_scan):
        plain = result_and_gradient()
    for found, expected in zip(fused, plain, strict=True):
        assert (found - expected).norm() < 1e-3 * expected.norm()


def test_a_batch_gives_each_image_its_own_result():
    network, images = derainbench.create("freqmamba", **SMALL).eval(), torch.rand(3, 3, 40, 33)
    with torch.inference_mode():
        torch.testing.assert_close(network(images)[1:2], network(images[1:2]))


def test_each_ablation_removes_parameters_or_a_loss_term():
    full = small_card("freqmamba")
    variants = [small_card(name) for name in NAMES if name.startswith("freqmamba-no-")]
    keys = {(tuple(build_network(card).state_dict()), tuple(card.recipe.loss.values())) for card in [full, *variants]}
    assert len(keys) == 8


def test_create_names_what_is_wrong():
    for name, arguments, cause in [
        ("freqmamda", {}, "Did you mean 'freqmamba'"),
        ("freqmamba", {"widht": 8}, "widht"),
        ("gsderainnet", {"filter": "median"}, "unknown filter 'median'"),
        ("spair", {}, "has no network here"),
    ]:
        with pytest.raises(UserError, match=cause):
            derainbench.create(name, **arguments)


def test_a_new_dualcnn_is_near_the_identity():
    torch.manual_seed(0)
    images = torch.rand(1, 3, 48, 48)
    assert (derainbench.create("dualcnn")(images) - images).abs().mean() < 0.02


def test_the_image_reaches_a_new_rescans_last_unit():
    """From PyTorch's own initial values a hundred-thousandth does, and a short run learns only a constant."""
    torch.manual_seed(0)
    features = images = torch.rand(2, 3, 48, 48)
    for unit in derainbench.create("rescan").units:
        features = unit(features, None)
    assert features.diff(dim=0).std() > 0.03 * images.diff(dim=0).std()

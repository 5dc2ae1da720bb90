"""The networks as other programs run them: in half precision, on an empty batch, and on another device."""

from types import SimpleNamespace

import pytest
import torch
from network_cases import NAMES, relative_error, small_card, small_network
from torch.overrides import TorchFunctionMode

from derainbench.methods.library import load_card
from derainbench.training.steps import Learner


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float16, 0.01), (torch.bfloat16, 0.05)])
@torch.no_grad()
def test_half_precision_stays_near_the_full_result(name, dtype, tolerance):
    network, images = small_network(name).eval(), torch.rand(1, 3, 19, 20)
    if name == "dehazenet":  # Untrained, it finds all pixels about as hazy, and rounding then picks the airlight.
        images = 0.5 + images / 50
    expected = network(images)
    with torch.autocast("cpu", dtype):
        assert relative_error(network(images), expected) < tolerance
    found = network.to(dtype)(images.to(dtype))
    assert found.dtype == dtype
    assert relative_error(found, expected) < tolerance


@pytest.mark.parametrize(("name", "layer"), [("freqmamba", "stages.0.0.fourier"), ("fecnet", "AmplitudeNet.conv1")])
@torch.no_grad()
def test_an_amplitude_beyond_float16_does_not_overflow(name, layer):
    part, features = small_network(name).get_submodule(layer), torch.full((1, 8, 8, 8), 8000.0)
    expected = part(features)
    with torch.autocast("cpu", torch.float16):
        assert relative_error(part(features), expected) < 0.01
    assert relative_error(part.half()(features.half()), expected) < 0.01


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("training", [False, True])
def test_an_empty_batch_gives_an_empty_result_and_spoils_no_statistics(name, training):
    network = small_network(name).train(training)
    output = network(torch.rand(0, 3, 19, 20))
    assert (output[-1] if isinstance(output, list) else output).shape == (0, 3, 19, 20)
    assert all(buffer.isfinite().all() for buffer in network.buffers())


class Watch(TorchFunctionMode):
    """Notes each call with the tensors that it takes and gives."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        tensors = [value for value in (*arguments, result) if isinstance(value, torch.Tensor)]
        self.calls.append((getattr(function, "__name__", ""), tensors))
        return result


@pytest.mark.parametrize("name", ["freqmamba", "fecnet", "gsderainnet"])
def test_no_fft_gets_half_precision_under_autocast(name):
    """The CPU's autocast would widen it unasked. CUDA's does not."""
    network = small_network(name)
    with torch.autocast("cpu"), Watch() as watch:
        network(torch.rand(1, 3, 20, 20))
    assert {tensors[0].dtype for function, tensors in watch.calls if function == "fft_rfft2"} == {torch.float32}


@pytest.mark.parametrize("name", NAMES)
def test_a_pass_on_another_device_moves_nothing_from_or_to_the_host(name):
    """The meta device has no values, so reading one back fails outright."""
    network, images = small_network(name).to("meta"), torch.empty(2, 3, 36, 20, device="meta")
    network(images)  # The first call may make constants.
    with Watch() as watch:
        network(images)
    assert_all_on_the_device(watch.calls)


def assert_all_on_the_device(calls):
    for function, tensors in calls:
        assert function not in ("tensor", "as_tensor", "new_tensor")
        assert all(tensor.is_meta for tensor in tensors), function


@pytest.mark.parametrize("name", [name for name in NAMES if load_card(name).recipe])
def test_a_whole_step_on_another_device_waits_for_it_once(name, monkeypatch):
    card, waits = small_card(name, {"recipe": {"micro_batches": 2}}), []
    learner, images = Learner(card, card.recipe, 0, torch.device("meta")), torch.empty(2, 3, 36, 20, device="meta")
    sampler = SimpleNamespace(batch=lambda *place: ([images], images))
    monkeypatch.setattr(learner.optimiser, "step", lambda: None)  # The meta device has no fused optimiser.
    monkeypatch.setattr(torch.Tensor, "tolist", lambda values: waits.append(1) or [1.0] * len(values))
    learner.step(0, sampler)
    with Watch() as watch:
        learner.step(1, sampler)
    assert_all_on_the_device(watch.calls)
    assert len(waits) == 2
    assert all(p.grad.is_meta for p in learner.network.parameters() if p.requires_grad)

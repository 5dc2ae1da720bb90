"""GSDerainNet's layers as one step, against its plain layers in float64."""

import copy
from unittest.mock import patch

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from derainbench.networks.gsderainnet import GSDerainNet
from derainbench.ops.layers import chain_inference
from derainbench.ops.layers.residual_chain import runs_as_chain


def random_network(**arguments):
    torch.manual_seed(0)
    network = GSDerainNet(**arguments).eval()
    for layer in network.layers:
        for values in (layer.norm.weight, layer.norm.bias, layer.norm.running_mean, layer.norm.running_var):
            torch.nn.init.uniform_(values, 0.2, 1)
    return network


@given(
    st.tuples(st.integers(1, 3), st.just(3), st.integers(1, 150), st.integers(1, 70)),
    st.sampled_from([2, 4, 10]),
    st.integers(1, 16),
    st.integers(1, 3),
    st.sampled_from([torch.contiguous_format, torch.channels_last]),
)
@example((1, 3, 200, 70), 26, 16, 2, torch.channels_last)
@torch.no_grad()
def test_any_size_in_any_strips(shape, depth, width, threads, layout):
    torch.set_num_threads(threads)
    network, images = random_network(depth=depth, width=width), torch.rand(shape).contiguous(memory_format=layout)
    base = torch.rand(*shape[:3], shape[3] + 5)[..., 2:-3]
    with patch.object(chain_inference, "_WIDEST_STRIP", 29), patch.object(chain_inference, "_LOWEST_STRIP", 7):
        found = network(images, base)
    assert runs_as_chain(images, base, network.layers)
    expected = copy.deepcopy(network).double()(images.double(), base.double())
    assert (found - expected).abs().max() < 1e-5 * expected.abs().max()


@given(
    st.tuples(st.integers(1, 3), st.just(3), st.integers(4, 21), st.integers(4, 21)),
    st.sampled_from([2, 4, 6]),
    st.integers(1, 16),
    st.integers(1, 3),
)
def test_training_gives_every_gradient_and_the_running_statistics(shape, depth, width, threads):
    torch.set_num_threads(threads)
    network, (images, base, target) = random_network(depth=depth, width=width).train(), torch.rand(3, *shape)
    assert runs_as_chain(images, base, network.layers)

    def results(dtype):
        trained, leaf = copy.deepcopy(network).to(dtype), images.to(dtype, copy=True).requires_grad_()
        (output := trained(leaf, base.to(dtype))).backward(target.to(dtype))
        gradients = torch.cat([parameter.grad.flatten() for parameter in trained.parameters()])
        return [tensor.double() for tensor in (output, leaf.grad, gradients, *trained.buffers())]

    for found, again, expected in zip(*map(results, (torch.float32, torch.float32, torch.float64)), strict=True):
        assert torch.equal(found, again)
        assert (found - expected).norm() <= 2e-4 * expected.norm()


@pytest.mark.parametrize("arguments", [{"filter": "none"}, {"width": 17}])
@torch.no_grad()
def test_without_a_filter_and_too_wide_for_the_kernel(arguments):
    network, images = random_network(depth=4, **arguments), torch.rand(1, 3, 9, 11)
    torch.testing.assert_close(network(images), network.double()(images.double()).float())


@torch.no_grad()
def test_a_hook_on_a_layer_runs_and_a_layer_in_training_keeps_statistics():
    network, images, seen = random_network(depth=4), torch.rand(1, 3, 9, 11), []
    with network.layers[1].register_forward_hook(lambda *arguments: seen.append(arguments[2].shape)):
        network(images)
    assert seen == [(1, 9, 11, 16)]
    network.layers[2].train()
    network(images)
    assert network.layers[2].norm.num_batches_tracked == 1

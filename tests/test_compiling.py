"""`torch.export` and `torch.compile` take the networks whole, and agree with eager PyTorch in both passes."""

import io

import pytest
import torch
from network_cases import NAMES, relative_error, small_network
from scan_oracle import mamba_inputs

from derainbench.scan import selective_scan_fn

ONE_BLOCK = {"blocks": [1, 0, 0, 0, 0, 0, 0]}
CASES = {name: ONE_BLOCK for name in NAMES if name.startswith(("freqmamba", "mambair")) and "-loss" not in name}
CASES |= {"gsderainnet": {}, "ddn": {"depth": 4}}


class Scan(torch.nn.Module):
    def forward(self, *tensors):
        output, state = selective_scan_fn(*tensors, delta_softplus=True, return_last_state=True)
        return torch.cat([output, state], dim=2)


@pytest.fixture(autouse=True)
def nothing_compiled_yet():
    torch.compiler.reset()


def both_passes(module, inputs):
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    output = module(*leaves)
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
    parameters = [parameter for _, parameter in sorted(module.named_parameters()) if parameter.requires_grad]
    gradients = torch.autograd.grad(output, [*leaves, *parameters], weights)
    return output, *gradients[: len(leaves)], torch.cat([gradient.flatten() for gradient in gradients])


def assert_agrees(other, module, inputs):
    for found, expected in zip(both_passes(other, inputs), both_passes(module, inputs), strict=True):
        assert relative_error(found, expected) < 1e-3


@pytest.mark.parametrize("name", CASES)
def test_a_network_exports(name):
    network, images = small_network(name, **CASES[name]).eval(), torch.rand(1, 3, 20, 27)
    assert_agrees(torch.export.export(network, (images,)).module(), network, [torch.rand_like(images)])


@pytest.mark.parametrize("name", ["freqmamba", "mambair", "gsderainnet"])
def test_a_network_compiles_to_one_graph(name):
    network = small_network(name, **CASES[name])
    assert_agrees(torch.compile(network, fullgraph=True, backend="aot_eager"), network, [torch.rand(2, 3, 20, 27)])


@pytest.mark.parametrize("b_shape", [(2, 2, 3, 40), (6, 3)])
def test_the_scan_compiles_to_one_graph(b_shape):
    inputs = [*mamba_inputs(2, 6, 3, 40, b_shape).values(), torch.randn(6), torch.randn(2, 6, 40)]
    assert_agrees(torch.compile(Scan(), fullgraph=True, backend="aot_eager"), Scan(), inputs)


def test_a_scan_exported_without_gradients_is_one_step_and_trains_at_any_length_after_saving():
    inputs, file = tuple(mamba_inputs(2, 6, 3, 40).values()), io.BytesIO()
    length = {2: torch.export.Dim.DYNAMIC}
    program = torch.export.export(Scan(), inputs, dynamic_shapes=[(length, length, None, length, length)])
    assert [node.target for node in program.graph.nodes].count(torch.ops.derainbench.selective_scan.default) == 1
    torch.export.save(program, file)
    assert_agrees(torch.export.load(file).module(), Scan(), mamba_inputs(2, 6, 3, 75).values())

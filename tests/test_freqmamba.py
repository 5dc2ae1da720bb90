"""The whole network's wiring, against its equations written out plainly."""

import pytest
import torch
from freqmamba_oracle import PlainFreqMamba
from network_cases import relative_error, small_network

BLOCKS = [1, 1, 2, 1, 1, 1, 1]


def with_random_weights(network):
    """A new network is near the identity, which would hide a branch that is wired wrongly."""
    for name, parameter in network.named_parameters():
        is_matrix = name.endswith(".weight") and parameter.dim() > 1
        spread = parameter[0].numel() ** -0.5 if is_matrix else 0.5
        torch.nn.init.normal_(parameter, std=spread)
    return network


@pytest.mark.parametrize(
    ("name", "switches"),
    [
        ("freqmamba", {}),
        ("freqmamba-no-fourier", {"fourier": False}),
        ("freqmamba-no-band", {"band": False}),
        ("freqmamba-no-spatial-mamba", {"spatial_mamba": False}),
        ("freqmamba-no-prior", {"prior": False}),
    ],
)
@torch.no_grad()
def test_the_network_computes_the_papers_equations(name, switches):
    network, image = with_random_weights(small_network(name, blocks=BLOCKS)), torch.rand(1, 3, 27, 40)
    weights = {key: tensor.double() for key, tensor in network.state_dict().items()}
    expected = PlainFreqMamba(weights, BLOCKS, **switches)(image[0].double()) - image
    assert relative_error(network(image) - image, expected) < 1e-3  # the kernels
    assert relative_error(network.double()(image.double()) - image, expected) < 1e-8  # their plain twins

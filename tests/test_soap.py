"""The stacked SOAP against pytorch-optimizer's, which takes one tensor at a time."""

import pytest
import torch
from pytorch_optimizer import SOAP

from derainbench.training.soap import Soap

# Each axis's first statistics have full rank. Otherwise the first bases are not unique.
SHAPES = [(5, 5), (7,), (4, 6, 3, 3), (5, 5), (6, 1, 3, 3), (7,), (4, 6, 3, 3), (2, 3, 4)]


def trained(make, steps):
    generator = torch.Generator().manual_seed(0)

    def random(shape):
        return torch.randn(shape, generator=generator, dtype=torch.float64)

    parameters = [random(shape).requires_grad_() for shape in SHAPES]
    optimiser, scales = make(parameters), [random(shape).exp() for shape in SHAPES]
    for step in range(steps):
        for parameter, scale in zip(parameters, scales, strict=True):
            parameter.grad = (parameter.detach() + random(parameter.shape)) * scale
        optimiser.param_groups[0]["lr"] = 0.05 / (1 + step / 10)
        optimiser.step()
    return parameters


@pytest.mark.parametrize(("betas", "decay"), [((0.95, 0.95), 0.0), ((0.6, 0.8), 0.3)])
def test_it_matches_the_library_through_three_turns_of_the_bases(betas, decay):
    ours = trained(lambda parameters: Soap(parameters, 1, betas, decay), 35)
    theirs = trained(lambda parameters: SOAP(parameters, 1, betas, weight_decay=decay), 35)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4)  # The library turns its bases in float32.


def test_frozen_and_unused_tensors_stay_as_they_are():
    used, unused, single = (torch.ones(shape, requires_grad=True) for shape in ((3, 3), (3, 3), ()))
    frozen = torch.ones(3, 3)
    optimiser = Soap([frozen, unused, used, single], 0.1, (0.9, 0.9))
    for _ in range(12):
        optimiser.zero_grad()
        (used.square().sum() + single.square()).backward()
        optimiser.step()
    assert (frozen == 1).all() and (unused == 1).all() and used.mean() < 0.9 and single < 0.9

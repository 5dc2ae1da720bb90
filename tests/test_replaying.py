"""Needs a GPU. A replayed step must train as a plain one does."""

from contextlib import ExitStack
from functools import partial

import pytest
import torch
from network_cases import relative_error
from trainings import small_run

from derainbench.scan.orders import spatial_orders
from derainbench.training.loading import temporary_pairs
from derainbench.training.prefetching import prefetched
from derainbench.training.replaying import fastest_learner
from derainbench.training.steps import Learner

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = torch.device("cuda")


def losses_and_gradient(run, make_learner):
    learner, losses = make_learner(run.card, run.recipe, 0, GPU), []
    with ExitStack() as stack:
        pairs = stack.enter_context(temporary_pairs(run.data.split))
        sampler = stack.enter_context(prefetched(learner.sampler(pairs), GPU))
        for iteration in range(sum(run.recipe.iterations)):
            losses.append(learner.step(iteration, sampler))
            for side in range(32, 52):  # As validation on many sizes would, this pushes out the kept constants.
                spatial_orders(side, 32, torch.device("cuda", 0))
    gradients = [parameter.grad.flatten() for parameter in learner.network.parameters() if parameter.requires_grad]
    return torch.tensor(losses), torch.cat(gradients)


@pytest.mark.parametrize(
    ("name", "compiled"),
    [("gsderainnet", False), ("freqmamba", False), ("freqmamba-released", False), ("freqmamba", True)],
)
def test_replayed_steps_are_the_plain_ones_through_two_stages(name, compiled):
    recipe = {"iterations": [5, 5], "patch": [32, 32], "batch": [4, 2], "micro_batches": 2, "clip_norm": 0.01}
    keys = {"arguments": {"width": 8, "blocks": [2, 0, 0, 0, 0, 0, 0]}} if compiled else {}
    run = small_run(name, keys=keys, **recipe, optimiser="sgd", learning_rate=0.01, loss={"l1": 1, "phase": 0})
    replayed, plain = (
        losses_and_gradient(run, make) for make in (partial(fastest_learner, compiles=compiled), Learner)
    )
    assert relative_error(replayed[0], plain[0]) < 1e-3 and relative_error(replayed[1], plain[1]) < 0.05

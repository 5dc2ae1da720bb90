"""The arithmetic of training. A run's digest covers this module and what it imports."""

import math

import torch
from torch import nn

from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.ops.tensors import base_filter_of
from derainbench.support.errors import UserError
from derainbench.training.batches import DecodedPairs, PatchSampler
from derainbench.training.losses import batch_loss
from derainbench.training.schedule import make_optimiser, step_at


class NotFinite(UserError):
    pass


class Learner:
    def __init__(self, card: Card, recipe: Recipe, seed: int, device: torch.device) -> None:
        torch.manual_seed(seed)
        self.network = build_network(card).to(device)
        self.optimiser = make_optimiser(recipe, self.network)
        self.recipe, self.seed, self.device = recipe, seed, device

    def sampler(self, pairs: DecodedPairs) -> PatchSampler:
        return PatchSampler(pairs, self.seed, self.recipe.augment, base_filter_of(self.network))

    def step(self, iteration: int, sampler: PatchSampler) -> float:
        """One update. Returns the loss; leaves the weights alone if it or its gradient is not finite."""
        step = step_at(self.recipe, iteration)
        inputs, target = sampler.batch(step.first_sample, step.batch, step.patch)
        # Seeded afresh, so that a network with dropout resumes exactly too.
        generators = [torch.default_generator, *torch.cuda.default_generators]
        for generator in generators:
            generator.manual_seed((self.seed * 1_000_003 + iteration + 1) % 2**32)
        if not self.network.training:
            self.network.train()
        self.optimiser.zero_grad()
        inputs, target = [tensor.to(self.device) for tensor in inputs], target.to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.recipe.precision == "bfloat16"):
            loss = batch_loss(self.recipe.loss, self.network, inputs, target)
        loss.backward()
        parameters = self.optimiser.param_groups[0]["params"]
        norm = nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None], foreach=True)
        if not (math.isfinite(value := loss.item()) and math.isfinite(norm.item())):
            culprit = "gradient" if math.isfinite(value) else "loss"
            raise NotFinite(f"the {culprit} is not finite at iteration {iteration + 1}")
        if self.recipe.clip_norm is not None:
            nn.utils.clip_grads_with_norm_(parameters, self.recipe.clip_norm, norm, foreach=True)
        self.optimiser.param_groups[0]["lr"] = step.learning_rate
        self.optimiser.step()
        return value

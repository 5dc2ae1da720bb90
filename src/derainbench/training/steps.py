"""The arithmetic of training. A run's digest covers `Learner` and all that it uses."""

import math
import random

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.ops.precision import without_autocast
from derainbench.ops.tensors import base_filter_of
from derainbench.support.errors import UserError
from derainbench.training.batches import PatchSampler, Sampler
from derainbench.training.loading import DecodedPairs
from derainbench.training.losses import batch_loss
from derainbench.training.optimisers import OPTIMISERS
from derainbench.training.schedule import step_at


class NotFinite(UserError):
    pass


class Learner:
    def __init__(self, card: Card, recipe: Recipe, seed: int, device: torch.device) -> None:
        self.recipe, self.seed, self.device = recipe, seed, device
        self._seed_generators(seed)
        self.network = build_network(card).to(device)
        if not any(parameter.requires_grad for parameter in self.network.parameters()):
            raise UserError(f"card '{card.name}': {card.network} has no parameters to train")
        self.optimiser = OPTIMISERS[recipe.optimiser](list(self.network.parameters()), recipe)

    def sampler(self, pairs: DecodedPairs) -> PatchSampler:
        return PatchSampler(pairs, self.seed, self.recipe.augment, base_filter_of(self.network), self.device)

    def step(self, iteration: int, sampler: Sampler) -> float:
        """One update. Returns the loss. After `NotFinite`, the weights are spoiled."""
        step = step_at(self.recipe, iteration)
        inputs, target = sampler.batch(step.first_sample, step.batch, step.patch)
        # Seeded afresh, so that a network with dropout resumes exactly too.
        self._seed_generators((self.seed * 1_000_003 + iteration + 1) % 2**32)
        if not self.network.training:
            self.network.train()
        measures = self._gradients([*inputs, target])
        self.optimiser.param_groups[0]["lr"] = step.learning_rate
        self.optimiser.step()
        # The step's only wait for the device. It comes last, so that the update is queued while the device is busy.
        *shares, length = measures.tolist()
        loss = sum(shares)
        if not (math.isfinite(loss) and math.isfinite(length)):
            raise NotFinite(
                f"the {'gradient' if math.isfinite(loss) else 'loss'} is not finite at iteration {iteration + 1}"
            )
        return loss

    def _gradients(self, batch: list[Tensor]) -> Tensor:
        """Sets and clips them. Returns each micro-batch's share of the loss, and then the gradient's length."""
        self.optimiser.zero_grad()
        losses, parameters = self._backward(batch), self.optimiser.param_groups[0]["params"]
        norm = nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
        if self.recipe.clip_norm is not None:
            nn.utils.clip_grads_with_norm_(parameters, self.recipe.clip_norm, norm)
        return torch.stack([*losses, norm])

    def _backward(self, batch: list[Tensor]) -> list[Tensor]:
        """Adds up the gradients of the micro-batches, each by its share of the patches."""
        size, losses, is_mixed = len(batch[0]), [], self.recipe.precision == "bfloat16"
        passes = min(size, self.recipe.micro_batches or 1)
        for micro_batch in zip(*(tensor.tensor_split(passes) for tensor in batch), strict=True):
            *inputs, target = (tensor.to(self.device, non_blocking=True) for tensor in micro_batch)
            with torch.autocast(self.device.type, torch.bfloat16) if is_mixed else without_autocast(self.device):
                loss = batch_loss(self.recipe.loss, self.network, inputs, target) * (len(target) / size)
            loss.backward()
            losses.append(loss.detach())
        return losses

    def _seed_generators(self, seed: int) -> None:
        """A user's network may draw from any of them."""
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed_all(seed)

"""GSDerainNet's layers as one step. Each has a `conv` and a `norm`, and at most PANEL channels."""

from typing import Any

import torch
from torch import Tensor

from derainbench.ops.layers.chain_inference import chain_inference
from derainbench.ops.layers.chain_training import chain_training
from derainbench.ops.simd.products import PANEL
from derainbench.ops.simd.threads import runs_fused


def runs_as_chain(images: Tensor, base: Tensor | None, layers: Any) -> bool:
    weight, given = layers[0].conv.weight, [images] if base is None else [images, base]
    if not runs_fused(*given, weight) or len(weight) > PANEL or any(map(_has_hooks, layers.modules())):
        return False
    if images.dim() != 4 or images.shape[1] != 3 or images.shape != given[-1].shape:
        return False
    if all(layer.training for layer in layers):
        return images.numel() > 3  # One value per channel has no batch statistics.
    return not torch.is_grad_enabled() and not any(layer.training for layer in layers)


def residual_chain(images: Tensor, base: Tensor | None, layers: Any) -> Tensor:
    """images + layers(images - base). All but the last have a ReLU, and a skip leads around each inner pair."""
    return (chain_training if layers[0].training else chain_inference)(images, base, layers)


def _has_hooks(module: torch.nn.Module) -> bool:
    """They run only if the module is called."""
    return any((module._forward_hooks, module._forward_pre_hooks, module._backward_hooks, module._backward_pre_hooks))

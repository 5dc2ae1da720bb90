"""The loss terms that a card can weigh. Each is a mean over the batch, so a batch can be split."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.similarity import blur, negative_ssim
from derainbench.ops.constants import kept
from derainbench.ops.layers.spectrum import amplitude_and_phase
from derainbench.ops.precision import without_autocast
from derainbench.support.errors import UserError


def charbonnier(output: Tensor, target: Tensor) -> Tensor:
    return ((output - target) ** 2 + 1e-6).sqrt().mean()


def _patch_errors(output: Tensor, target: Tensor) -> Tensor:
    """Each patch's mean squared error. The floor, at 80 dB, keeps the gradient of a perfect patch finite."""
    return (output - target).square().mean(dim=(1, 2, 3)) + 1e-8


def rmse(output: Tensor, target: Tensor) -> Tensor:
    return _patch_errors(output, target).sqrt().mean()


def negative_psnr(output: Tensor, target: Tensor) -> Tensor:
    return 10 * _patch_errors(output, target).log10().mean()


@kept
def _pyramid_taps(device: torch.device) -> Tensor:
    return torch.tensor([0.05, 0.25, 0.4, 0.25, 0.05], device=device)


def edge(output: Tensor, target: Tensor) -> Tensor:
    """Charbonnier loss on the finest level of the Laplacian pyramid, as in MPRNet."""
    taps, difference = _pyramid_taps(output.device), output - target
    coarse = torch.zeros_like(difference)
    coarse[..., ::2, ::2] = 4 * blur(difference, taps, "replicate")[..., ::2, ::2]
    return charbonnier(difference, blur(coarse, taps, "replicate"))


def laplacian(output: Tensor, target: Tensor) -> Tensor:
    """Charbonnier loss on each value's difference from its eight neighbours, as in MSPFN."""
    difference = output - target
    return charbonnier(9 * difference, 9 * functional.avg_pool2d(difference, 3, stride=1, padding=1))


def spectrum_distances(output: Tensor, target: Tensor) -> dict[str, Tensor]:
    """Two terms from one transform."""
    spectra = (amplitude_and_phase(images.permute(0, 2, 3, 1)) for images in (output, target))
    return {name: functional.l1_loss(*pair) for name, *pair in zip(("amplitude", "phase"), *spectra, strict=True)}


# A run's digest covers only the entries that its recipe names.
LOSS_TERMS: dict[str, Callable[[Tensor, Tensor], Tensor | dict[str, Tensor]]] = {
    "l1": functional.l1_loss,
    "mse": functional.mse_loss,
    "rmse": rmse,
    "psnr": negative_psnr,
    "smooth_l1": functional.smooth_l1_loss,
    "charbonnier": charbonnier,
    "edge": edge,
    "laplacian": laplacian,
    "ssim": negative_ssim,
    "amplitude": spectrum_distances,
    "phase": spectrum_distances,
}


def image_loss(weights: Mapping[Any, float], output: Tensor, target: Tensor) -> Tensor:
    if output.shape != target.shape:
        raise UserError(f"the network turned a batch of {tuple(target.shape)} into {tuple(output.shape)}")
    output = output.to(target.dtype)
    names = sorted(name for name in weights if weights[name] and name != "own")  # The sum's last bits follow the order.
    terms: dict[str, Tensor] = {}
    for name in names:
        if name not in terms:
            value = LOSS_TERMS[name](output, target)
            terms |= value if isinstance(value, dict) else {name: value}
    return torch.stack([weights[name] * terms[name] for name in names]).sum()


def batch_loss(weights: Mapping[Any, float], network: nn.Module, inputs: list[Tensor], target: Tensor) -> Tensor:
    """A network that returns a list in training mode is supervised on every entry."""
    losses = []
    if weights.get("own"):
        if not callable(own_loss := getattr(network, "own_loss", None)):
            raise UserError(f"the loss term 'own' needs a method own_loss on {type(network).__name__}")
        # Its forward pass cannot be told from its sums and differences, which half precision would spoil.
        with without_autocast(target.device):
            losses.append(weights["own"] * own_loss(*inputs, target=target))
    if any(weight for name, weight in weights.items() if name != "own"):
        outputs = network(*inputs)
        stages = [outputs] if isinstance(outputs, Tensor) else outputs
        with without_autocast(target.device):
            losses += [image_loss(weights, output, target) for output in stages]
    return torch.stack(losses).sum()

"""The FFTs as operators on real tensors, for `torch.compile`, which cannot fuse complex ones with their neighbours.

Maps are (batch, channels, H, W), and spectra (batch, channels, H, W // 2 + 1, real and imaginary part).
"""

from typing import Any

import torch
from torch import Tensor

from derainbench.ops.fourier import inverse_real_fft, real_fft

_FORWARD, _INVERSE = "derainbench::real_fft", "derainbench::inverse_real_fft"
torch.library.define(_FORWARD, "(Tensor maps) -> Tensor", tags=torch.Tag.pt2_compliant_tag)
torch.library.define(_INVERSE, "(Tensor spectra, int width) -> Tensor", tags=torch.Tag.pt2_compliant_tag)


def to_spectra(maps: Tensor) -> Tensor:
    return torch.ops.derainbench.real_fft.default(maps.contiguous())


def to_maps(spectra: Tensor, width: int) -> Tensor:
    return torch.ops.derainbench.inverse_real_fft.default(spectra.contiguous(), width)


@torch.library.impl(_FORWARD, ("cpu", "cuda"))
def _forward(maps: Tensor) -> Tensor:
    return torch.view_as_real(real_fft(maps).contiguous())


@torch.library.impl(_INVERSE, ("cpu", "cuda"))
def _inverse(spectra: Tensor, width: int) -> Tensor:
    return inverse_real_fft(torch.view_as_complex(spectra.contiguous()), (spectra.shape[2], width)).contiguous()


@torch.library.register_fake(_FORWARD)
def _forward_shape(maps: Tensor) -> Tensor:
    return maps.new_empty(*maps.shape[:3], maps.shape[3] // 2 + 1, 2)


@torch.library.register_fake(_INVERSE)
def _inverse_shape(spectra: Tensor, width: int) -> Tensor:
    return spectra.new_empty(*spectra.shape[:3], width)


def _inverse_gains(spectra: Tensor, width: int) -> Tensor:
    """The inverse divides by the number of pixels, and counts each inner column twice, for its mirror image."""
    columns = torch.arange(spectra.shape[3], device=spectra.device)[:, None]
    return (1 + (2 * columns % width != 0)).to(spectra.dtype) / (spectra.shape[2] * width)


def _keep_width(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.width = inputs[0].shape[3]


def _forward_gradient(ctx: Any, d_spectra: Tensor) -> Tensor:
    return to_maps(d_spectra / _inverse_gains(d_spectra, ctx.width), ctx.width)


def _inverse_gradient(_: Any, d_maps: Tensor) -> tuple[Tensor, None]:
    d_spectra = to_spectra(d_maps)
    return d_spectra * _inverse_gains(d_spectra, d_maps.shape[3]), None


torch.library.register_autograd(_FORWARD, _forward_gradient, setup_context=_keep_width)
torch.library.register_autograd(_INVERSE, _inverse_gradient)

"""GSDerainNet (equations 6 to 10). With the guided filter it is DDN."""

import torch
from torch import Tensor, nn

from derainbench.ops.filters import low_pass
from derainbench.ops.layers.batch_norm import batch_norm
from derainbench.ops.layers.convolution import Conv3x3, conv3x3
from derainbench.ops.layers.residual_chain import residual_chain, runs_as_chain


class GSDerainNet(nn.Module):
    def __init__(self, filter: str = "gs", sigma: float = 10, s: float = 32, width: int = 16, depth: int = 26) -> None:
        super().__init__()
        if depth < 2 or depth % 2 or width < 1:
            raise ValueError("depth must be even and at least 2, and width at least 1")
        self.base_filter = None if filter == "none" else low_pass(filter, sigma, s)
        widths = [3, *[width] * (depth - 1), 3]
        self.layers = nn.ModuleList(Layer(widths[i], widths[i + 1], i < depth - 1) for i in range(depth))
        # A unit-variance residual would bury the image, and a short run would be spent undoing that.
        nn.init.constant_(self.get_submodule(f"layers.{depth - 1}.norm").get_parameter("weight"), 0.05)

    def forward(self, images: Tensor, base: Tensor | None = None) -> Tensor:
        """Training passes `base`, cut from the whole image's base layer, so patches have no false borders."""
        if base is None and self.base_filter is not None:
            base = self.base_filter(images)
        if runs_as_chain(images, base, self.layers):
            return residual_chain(images, base, self.layers)
        detail = images if base is None else images - base
        first, *hidden, last = self.layers
        features = first(detail.permute(0, 2, 3, 1).contiguous())
        for inner, outer in zip(hidden[::2], hidden[1::2], strict=True):
            features = outer(inner(features), skip=features)
        return images + last(features).permute(0, 3, 1, 2)


class Layer(nn.Module):
    """Convolution, batch normalisation and, except in the last layer, ReLU. Channels are last."""

    def __init__(self, inputs: int, outputs: int, rectified: bool) -> None:
        super().__init__()
        self.conv = Conv3x3(inputs, outputs)
        self.norm = nn.BatchNorm2d(outputs, eps=1e-3)  # DDN's released value
        self.rectified = rectified

    def forward(self, features: Tensor, skip: Tensor | None = None) -> Tensor:
        conv, norm = self.conv, self.norm
        # One value per channel has no batch statistics.
        if self.training and features.numel() > features.shape[3]:
            return batch_norm(conv(features), norm, self.rectified, skip)
        gain = norm.weight * torch.rsqrt(norm.get_buffer("running_var") + norm.eps)
        bias = (conv.get_parameter("bias") - norm.get_buffer("running_mean")) * gain + norm.bias
        return conv3x3(features, conv.weight * gain.view(-1, 1, 1, 1), bias, self.rectified, skip)

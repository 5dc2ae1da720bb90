"""UMRL (Yasarla and Patel, CVPR 2019), without cycle spinning."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from derainbench.networks.baselines.layers import conv
from derainbench.ops.padding import on_any_batch, reflect

# Inputs, growth and outputs of each stage of the trunk.
_TRUNK = {
    "1": (3, 29, 32),
    **dict.fromkeys(("2", "3", "3_1", "3_2"), (32, 32, 32)),
    "4": (64, 32, 32),
    "5": (67, 32, 32),
    "6": (67, 16, 16),
    "6_1": (16, 16, 16),
}


class UMRL(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for stage, (inputs, growth, outputs) in _TRUNK.items():
            self.add_module(f"dense_block{stage}", _Dense(inputs, growth, 5))
            self.add_module(f"trans_block{stage}", _Transition(inputs + growth, outputs))
        self.res_est, self.conf_res = _Residual(), _Confidence()
        self.conv_refin, self.refine3 = conv(16, 16), conv(16, 3)
        self.refineclean1, self.refineclean2 = conv(3, 8, 7), conv(8, 3)
        self.batchnorm20, self.batchnorm1 = _unused(nn.BatchNorm2d(20)), _unused(nn.BatchNorm2d(1))

    def _stage(self, name: str, *inputs: Tensor) -> Tensor:
        dense = self.get_submodule(f"dense_block{name}")(torch.cat(inputs, dim=1))
        return self.get_submodule(f"trans_block{name}")(dense)

    def _trusted_residual(self, features: Tensor, skip: Tensor) -> Tensor:
        residual = self.res_est(torch.cat([features, skip], dim=1))
        return residual * self.conf_res(torch.cat([features, residual], dim=1))

    def forward(self, images: Tensor) -> Tensor:
        height, width = map(int, images.shape[2:])
        # At least 32, so that the smallest level has more than one value to normalise.
        below, right = (max(32 - side, -side % 16) for side in (height, width))
        signed = 2 * reflect(images, 0, below, 0, right) - 1
        half = _down(self._stage("1", signed))
        quarter = _down(self._stage("2", half))
        eighth = _down(self._stage("3", quarter))
        features = _up(self._stage("3_2", _down(self._stage("3_1", eighth))))
        features = _up(self._stage("4", features, eighth))
        features = _up(self._stage("5", features, quarter, self._trusted_residual(features, quarter)))
        features = _up(self._stage("6", features, half, self._trusted_residual(features, half)))
        rain = self.refine3(_leaky(self.conv_refin(self._stage("6_1", features)))).tanh()
        clean = self.refineclean2(_leaky(self.refineclean1(signed - rain))).tanh()
        return (clean[..., :height, :width] + 1) / 2


def _down(features: Tensor) -> Tensor:
    return functional.avg_pool2d(features, 2)


def _up(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _leaky(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, 0.2)


def _unused(module: nn.Module) -> nn.Module:
    """In the released file, and in the published parameter count, but never run."""
    return module.requires_grad_(False)


class _NormReLU(nn.BatchNorm2d):
    """The authors test in training mode, one image at a time, so each image's own statistics apply."""

    def forward(self, features: Tensor) -> Tensor:
        normalise = partial(functional.instance_norm, weight=self.weight, bias=self.bias, eps=self.eps)
        return on_any_batch(normalise, features).relu()


class _Dense(nn.Module):
    def __init__(self, inputs: int, growth: int, size: int = 3) -> None:
        super().__init__()
        self.bn1, self.conv1 = _NormReLU(inputs), conv(inputs, 4 * growth, 1, bias=False)
        self.bn2, self.conv2 = _NormReLU(4 * growth), conv(4 * growth, growth, size, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([features, self.conv2(self.bn2(self.conv1(self.bn1(features))))], dim=1)


class _Transition(nn.Sequential):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.bn1, self.conv1 = _NormReLU(inputs), nn.ConvTranspose2d(inputs, outputs, 1, bias=False)


class _Residual(nn.Sequential):
    def __init__(self) -> None:
        super().__init__()
        for number, inputs in enumerate((64, 32, 32), 1):
            self.add_module(f"conv{number}", _Dense(inputs, 32))
            self.add_module(f"trans_block{number}", _Transition(inputs + 32, 32))
        self.conv_refin, self.leaky, self.refine3, self.tanh = (conv(32, 16), nn.LeakyReLU(0.2), conv(16, 3), nn.Tanh())


class _Confidence(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = conv(35, 16), _Dense(16, 16), _Dense(16, 16)
        self.trans_block2, self.trans_block3 = _Transition(32, 16), _Transition(32, 16)
        self.conv_refin, self.refine3 = _unused(conv(16, 16)), conv(16, 3)

    def forward(self, features: Tensor) -> Tensor:
        features = self.trans_block2(self.conv2(self.conv1(features)))
        return self.refine3(self.trans_block3(self.conv3(features))).sigmoid()

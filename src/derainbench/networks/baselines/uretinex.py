"""URetinex-Net (Wu et al., CVPR 2022): a decomposition, refined in rounds that unfold an optimisation."""

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss

from derainbench.networks.baselines.layers import conv
from derainbench.networks.baselines.pixels import luma
from derainbench.networks.baselines.retinex import (
    FIXED_RATIO,
    FLOOR,
    leaky_chain,
    mean_ratio,
    slopes,
    square_and_ssim_loss,
    with_ratio,
)

_PULL_OF_REFLECTANCE, _PULL_OF_LIGHT, _PULL_PER_ROUND = 0.1, 0.5, 0.05


class URetinexNet(nn.Module):
    """With `bright_decomposition`, the truth has a decomposition of its own, as in the released files."""

    def __init__(
        self, width: int = 32, rounds: int = 3, ratio: float = FIXED_RATIO, bright_decomposition: bool = False
    ) -> None:
        super().__init__()
        if rounds < 1:
            raise ValueError("rounds must be at least 1")
        self.rounds, self.ratio = rounds, ratio
        self.decompose = _Decomposition(width)
        self.refine_reflectance = _ReflectanceNet(width)
        self.refine_light = _never_negative(leaky_chain(1, *[width] * 4, size=5), conv(width, 1, 1))
        self.adjust = _never_negative(leaky_chain(2, *[width] * 3, size=5), conv(width, 1, 5))
        self.decompose_bright = _Decomposition(width) if bright_decomposition else None

    def forward(self, images: Tensor, truth: Tensor | None = None) -> Tensor:
        """Given the truth, it takes its brightness from there, as the authors' LOL script does."""
        reflectance, light, _ = self._unfold(images, *self.decompose(images))
        ratio = self.ratio if truth is None else _ratio(light, self._truth_layers(truth)[1])
        return reflectance * self.adjust(with_ratio(light, ratio))

    def _truth_layers(self, truth: Tensor) -> tuple[Tensor, Tensor]:
        layers: tuple[Tensor, Tensor] = (self.decompose_bright or self.decompose)(truth)
        return layers

    def _unfold(self, images: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, Tensor, list[tuple[float, Tensor]]]:
        """The paper's P and Q fit the image, and are pulled towards the refined reflectance and light.

        Also returns each pull, with the gap that it acts on.
        """
        reflectance, light, gaps = p, q, []
        for number in range(self.rounds):
            gamma, lambda_ = (pull + _PULL_PER_ROUND * number for pull in (_PULL_OF_REFLECTANCE, _PULL_OF_LIGHT))
            if number:
                p = (images * q + gamma * reflectance) / (q * q + gamma)
                fit, energy = (product.sum(dim=1, keepdim=True) for product in (images * p, p * p))
                q = (fit + lambda_ * light) / (energy + lambda_)
            reflectance, light = self.refine_reflectance(p, q), self.refine_light(q)
            gaps += [(gamma, p - reflectance), (lambda_, q - light)]
        return reflectance, light, gaps

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        """The authors train the three parts in turn, so no gradient passes from one to another."""
        dark, bright = self.decompose(images), self._truth_layers(target)
        loss = _decomposition_loss(images, *dark) + _decomposition_loss(target, *bright)
        for of_light, of_image in zip(slopes(bright[1]), slopes(luma(target)), strict=True):
            loss = loss + 0.1 * (of_light * torch.exp(-10 * of_image)).mean()

        reflectance, light, gaps = self._unfold(images, *(layer.detach() for layer in dark))
        loss = loss + square_and_ssim_loss(reflectance, bright[0].detach())
        loss = loss + sum(pull * gap.square().mean() for pull, gap in gaps)
        loss = loss + 20 * sum(slope.mean() for slope in slopes(light))

        reflectance, light = reflectance.detach(), light.detach()
        adjusted = self.adjust(with_ratio(light, _ratio(light, bright[1].detach())))
        loss = loss + sum(map(l1_loss, slopes(adjusted), slopes(light), strict=True))
        return loss + square_and_ssim_loss(reflectance * adjusted, target)


def _ratio(light: Tensor, true_light: Tensor) -> Tensor:
    return 1 / (mean_ratio(light, true_light) + FLOOR)


def _decomposition_loss(images: Tensor, reflectance: Tensor, light: Tensor) -> Tensor:
    return l1_loss(reflectance * light, images) + 0.1 * mse_loss(light, images.amax(dim=1, keepdim=True))


def _never_negative(hidden: nn.Sequential, last: nn.Conv2d) -> nn.Sequential:
    # Started below zero, an output would get no gradient through the ReLU, and stay black.
    nn.init.constant_(last.get_parameter("bias"), 0.5)
    return nn.Sequential(*hidden, last, nn.ReLU())


class _Decomposition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = _never_negative(leaky_chain(3, *[width] * 3), conv(width, 4))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        layers = self.layers(images)
        return layers[:, :3], layers[:, 3:]


class _ReflectanceNet(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        both, squeezed = 2 * width, max(1, width // 8)
        self.from_reflectance, self.from_light = conv(3, width), conv(1, width)
        self.gate = nn.Sequential(
            nn.Linear(both, squeezed, bias=False), nn.ReLU(), nn.Linear(squeezed, both, bias=False), nn.Sigmoid()
        )
        hidden = [layer for _ in range(5) for layer in (conv(both, both), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*hidden, conv(both, 3))

    def forward(self, reflectance: Tensor, light: Tensor) -> Tensor:
        features = torch.cat([self.from_reflectance(reflectance), self.from_light(light)], dim=1).relu()
        return reflectance + self.body(features * self.gate(features.mean(dim=(2, 3)))[..., None, None])

"""DerainNet (Fu et al., TIP 2017), in its first author's later TensorFlow form."""

from torch import Tensor, nn

from derainbench.ops.filters import GuidedFilter
from derainbench.ops.layers.wide_convolutions import wide_convolutions
from derainbench.ops.padding import reflect

_BORDER = 10


class DerainNet(nn.Module):
    def __init__(self, width: int = 512) -> None:
        super().__init__()
        self.guided = GuidedFilter()
        self.body = nn.Sequential(
            nn.Conv2d(3, width, 16),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(width, 3, 8),
        )

    def _split(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The base layer, and the detail layer with its border."""
        padded = reflect(images, _BORDER, _BORDER, _BORDER, _BORDER, repeat_edge=True)
        base = self.guided(padded)
        return _trimmed(base, _BORDER), padded - base

    def _derained(self, detail: Tensor) -> Tensor:
        return _trimmed(wide_convolutions(detail, self.body), 6)

    def forward(self, images: Tensor) -> Tensor:
        base, detail = self._split(images)
        return base + self._derained(detail)

    def own_loss(self, images: Tensor, target: Tensor) -> Tensor:
        detail = self._derained(self._split(images)[1])
        return nn.functional.mse_loss(detail, _trimmed(self._split(target)[1], _BORDER))


def _trimmed(images: Tensor, border: int) -> Tensor:
    return images[..., border:-border, border:-border]

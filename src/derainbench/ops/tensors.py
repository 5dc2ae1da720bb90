"""Between 8-bit images and the tensors that networks take."""

import numpy as np
import torch
from torch import Tensor, nn

Box = tuple[slice, slice]


def to_tensor(pixels: np.ndarray) -> Tensor:
    """H x W x 3 bytes to 1 x 3 x H x W in [0, 1]."""
    return torch.from_numpy(np.divide(pixels, 255, dtype=np.float32, order="C"))[None].permute(0, 3, 1, 2)


def to_pixels(image: Tensor, truncate: bool = False) -> np.ndarray:
    """The 8-bit image that would be saved."""
    scaled = image[0].permute(1, 2, 0).float().clamp(0, 1).mul_(255)
    return (scaled if truncate else scaled.round_()).to(torch.uint8).contiguous().cpu().numpy()


def widened(box: Box, margin: int, height: int, width: int) -> tuple[Box, Box]:
    """The box with a margin, as far as the image allows, and where the box lies within that."""

    def along(span: slice, size: int) -> tuple[slice, slice]:
        start = max(0, span.start - margin)
        return slice(start, min(size, span.stop + margin)), slice(span.start - start, span.stop - start)

    (rows, inner_rows), (columns, inner_columns) = along(box[0], height), along(box[1], width)
    return (rows, columns), (inner_rows, inner_columns)


def base_filter_of(network: nn.Module) -> nn.Module | None:
    """A network with a `base_filter` takes that filter's output as a second argument.

    Patches and tiles then get the base layer of the whole image, rather than one with false borders.
    """
    return getattr(network, "base_filter", None)


def reach_of(base_filter: nn.Module | None) -> int:
    return int(getattr(base_filter, "reach", 0))


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")

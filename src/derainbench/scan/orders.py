"""The orders in which a 2-D scan visits the pixels of a row-major image."""

import torch
from torch import Tensor

from derainbench.ops.constants import kept


@kept
def spatial_orders(height: int, width: int, device: torch.device | None = None) -> Tensor:
    """By rows, by columns, and both reversed."""
    grid = torch.arange(height * width, dtype=torch.int32, device=device).view(height, width)
    return _both_ways(grid, grid.T)


@kept
def band_orders(height: int, width: int, device: torch.device | None = None) -> Tensor:
    """For 16 bands tiled 4 x 4: each quadrant in turn, within it each band, within that each pixel."""
    grid = torch.arange(height * width, dtype=torch.int32, device=device).view(2, 2, height // 4, 2, 2, width // 4)
    return _both_ways(grid.permute(0, 3, 1, 4, 2, 5), grid.permute(3, 0, 4, 1, 5, 2))


def _both_ways(by_rows: Tensor, by_columns: Tensor) -> Tensor:
    forwards = torch.stack([by_rows.flatten(), by_columns.flatten()])
    return torch.cat([forwards, forwards.flip(1)])

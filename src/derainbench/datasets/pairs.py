"""A degraded image and its ground truth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from derainbench.images import check_same_size, read_image
from derainbench.support.errors import UserError

Role = Literal["input", "target"]


@dataclass(frozen=True)
class Pair:
    name: str
    input: Path
    target: Path | None = None  # None for a photo without ground truth, and for side-by-side files
    left: Role | None = None  # set if `input` holds both images side by side

    @property
    def has_truth(self) -> bool:
        return self.target is not None or self.left is not None

    @property
    def files(self) -> list[Path]:
        return [self.input] if self.target is None else [self.input, self.target]

    def read(self) -> tuple[np.ndarray, np.ndarray | None]:
        pixels = read_image(self.input)
        if self.left is not None:
            if pixels.shape[1] % 2:
                raise UserError(f"{self.input} should hold two images side by side, but its width is odd")
            left, right = (np.ascontiguousarray(half) for half in np.hsplit(pixels, 2))
            return (left, right) if self.left == "input" else (right, left)
        if self.target is None:
            return pixels, None
        truth = read_image(self.target)
        check_same_size(pixels, truth, self.input, self.target)
        return pixels, truth

    def read_both(self) -> tuple[np.ndarray, np.ndarray]:
        degraded, truth = self.read()
        if truth is None:
            raise UserError(f"{self.input} has no ground truth")
        return degraded, truth

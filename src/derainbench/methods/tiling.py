"""Runs a network on an image of any size."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor, nn

from derainbench.images.photo import to_16_bits
from derainbench.methods.cards import Tiling
from derainbench.methods.reach import measured_reach
from derainbench.ops.tensors import Box, base_filter_of, reach_of, to_pixels, to_tensor, widened
from derainbench.support.errors import UserError

_WIDEST_MARGIN = 512  # Tiles of a network that sees further are blended instead.


@dataclass(frozen=True)
class Restorer:
    network: nn.Module
    tiling: Tiling
    whole_pixels: int = 0  # images up to this size are not tiled, unless tiles give the same result
    truncate: bool = False  # cut off fractions of a grey level, as some authors' scripts do

    @cached_property
    def _measured(self) -> Tiling:
        """A card states its exact margin for its own arguments, and others may make the network see further."""
        stated = self.tiling
        if not stated.exact:
            return stated
        reach = measured_reach(self.network, stated.margin, limit=max(_WIDEST_MARGIN, stated.margin))
        return stated.model_copy(update={"exact": False} if reach is None else {"margin": max(reach, stated.margin)})

    def _fits(self, tiling: Tiling, pixels: int) -> bool:
        return pixels <= max((tiling.tile + 2 * tiling.margin) ** 2, 0 if tiling.exact else self.whole_pixels)

    def blends(self, height: int, width: int) -> bool:
        """Whether tiling may change the result."""
        return len(self.boxes(height, width)) > 1 and not self._measured.exact

    def boxes(self, height: int, width: int) -> list[Box]:
        if self._fits(self.tiling, height * width) or self._fits(self._measured, height * width):
            return [(slice(0, height), slice(0, width))]

        def spans(size: int) -> list[slice]:
            edges = np.linspace(0, size, math.ceil(size / self.tiling.tile) + 1).astype(int).tolist()
            return [slice(*ends) for ends in itertools.pairwise(edges)]

        return list(itertools.product(spans(height), spans(width)))

    def __call__(
        self,
        pixels: np.ndarray,
        advance: Callable[[float], object] = lambda share: None,
        truth: np.ndarray | None = None,
    ) -> np.ndarray:
        """H x W x 3 of 8 bits, 16 bits or floats in [0, 1], to the same.

        `advance` is told, as each tile begins, what share of the image the last one was.
        A `truth` is given to the network as its last argument.
        """
        self.network.eval()
        height, width, _ = pixels.shape
        boxes, run = self.boxes(height, width), partial(self._run, pixels, truth)

        def tiles() -> Iterator[Box]:
            for index, box in enumerate(boxes):
                advance(1 / len(boxes) if index else 0)
                yield box

        if self.blends(height, width):
            return self._blended(pixels, tiles(), run)
        margin = self._measured.margin if len(boxes) > 1 else 0
        restored = np.empty((height, width, 3), pixels.dtype)
        for box in tiles():
            outer, inner = widened(box, margin, height, width)
            restored[box] = self._stored(run(outer)[..., *inner], pixels.dtype)
        return restored

    def _blended(self, pixels: np.ndarray, boxes: Iterable[Box], run: Callable[[Box], Tensor]) -> np.ndarray:
        """Tiles of a network that sees far disagree a little, so they fade into each other."""
        height, width, _ = pixels.shape
        total, weights = torch.zeros(1, 3, height, width), torch.zeros(height, width)
        for box in boxes:
            outer, _ = widened(box, self.tiling.margin, height, width)
            tile = run(outer).clamp(0, 1)
            weight = torch.outer(*(_fade(size, 2 * self.tiling.margin) for size in tile.shape[2:]))
            total[..., *outer] += tile * weight
            weights[outer] += weight
        return self._stored(total.div_(weights), pixels.dtype)

    def _stored(self, image: Tensor, depth: np.dtype) -> np.ndarray:
        if depth == np.uint8:
            return to_pixels(image, self.truncate)
        values = image[0].permute(1, 2, 0).float().clamp(0, 1).contiguous().numpy()
        return to_16_bits(values, 1) if depth == np.uint16 else values.astype(depth, copy=False)

    @torch.no_grad()
    def _run(self, pixels: np.ndarray, truth: np.ndarray | None, box: Box) -> Tensor:
        device = next((parameter.device for parameter in self.network.parameters()), torch.device("cpu"))
        base_filter = base_filter_of(self.network)
        outer, inner = widened(box, reach_of(base_filter), *pixels.shape[:2])
        context = _as_input(pixels[outer]).to(device)
        inputs = [context] if base_filter is None else [context, base_filter(context)]
        if truth is not None:
            inputs.append(_as_input(truth[outer]).to(device))
        image = context[..., *inner]
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # cuDNN's default keeps only 10 bits.
            output = self.network(*(tensor[..., *inner] for tensor in inputs))
        if not isinstance(output, Tensor) or output.shape != image.shape:
            found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
            raise UserError(f"the network must return a tensor of shape {tuple(image.shape)}, not {found}")
        if not output.isfinite().all():
            raise UserError("the network's output is not finite")
        return output.cpu()


def _as_input(pixels: np.ndarray) -> Tensor:
    if pixels.dtype == np.uint8:
        return to_tensor(pixels)
    white = 65535 if pixels.dtype == np.uint16 else 1
    return torch.from_numpy(np.divide(pixels, white, dtype=np.float32, order="C"))[None].permute(0, 3, 1, 2)


def _fade(size: int, length: int) -> Tensor:
    from_edge = torch.minimum(torch.arange(size), torch.arange(size).flip(0)) + 0.5
    return torch.sin((from_edge / length).clamp(max=1) * math.pi / 2) ** 2

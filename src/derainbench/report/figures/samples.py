"""The pictures that a figure shows."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from derainbench.metrics.fidelity import psnr
from derainbench.plan.figures import PlannedFigure

_LONGEST_SIDE = 768


@dataclass(frozen=True)
class Sample:
    name: str
    degraded: np.ndarray
    truth: np.ndarray | None
    results: dict[str, np.ndarray]  # by label
    protocol: str

    @property
    def pictures(self) -> list[tuple[str, np.ndarray]]:
        """Input, results and truth, each titled with its score if there is a truth."""
        shown = [(f"input: {self.name}", self.degraded), *self.results.items()]
        if self.truth is None:
            return shown
        scored = [(f"{label}\n{psnr(image, self.truth, self.protocol):.2f} dB", image) for label, image in shown]
        return [*scored, (f"ground truth\nprotocol {self.protocol}", self.truth)]


def samples(figure: PlannedFigure) -> list[Sample]:
    assert figure.images is not None and figure.table is not None
    found = []
    for pair in figure.pairs:
        degraded, truth = pair.read()
        results = {panel.label: panel.result(figure.images, pair) for panel in figure.panels}
        shown_truth = None if figure.table.kind == "photos" else truth
        found.append(
            Sample(f"{figure.images.title} {pair.name}", degraded, shown_truth, results, figure.table.protocol)
        )
    return found


def one_sample(figure: PlannedFigure) -> Sample:
    pair = figure.pairs[min(figure.spec.sample, len(figure.pairs) - 1)]
    return samples(replace(figure, pairs=(pair,)))[0]


def centre(image: np.ndarray, side: int = _LONGEST_SIDE) -> np.ndarray:
    top, left = (max(0, (size - side) // 2) for size in image.shape[:2])
    return image[top : top + side, left : left + side]


def busiest_square(sample: Sample) -> tuple[int, int, int]:
    """Top, left and side of the region to enlarge. No method's result has a say in it."""
    reference = cv2.blur(sample.degraded, (5, 5)) if sample.truth is None else sample.truth
    change = cv2.absdiff(sample.degraded, reference).mean(axis=2)
    side = max(1, min(change.shape) // 3)
    sums = cv2.integral(change)
    within = sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]
    top, left = np.unravel_index(within.argmax(), within.shape)
    return int(top), int(left), side

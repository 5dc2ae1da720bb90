"""The page's pictures: figures, and before-and-after sliders."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from derainbench.measure.evaluation import sample_pairs
from derainbench.plan.figures import Panel
from derainbench.plan.graph import Plan
from derainbench.plan.images import ScoredImages


@dataclass(frozen=True)
class Picture:
    source: str  # a data URL
    width: int
    height: int
    note: str = ""  # if it is not the run's own

    @classmethod
    def of(cls, content: np.ndarray | Path | bytes, note: str = "") -> Picture:
        buffer = io.BytesIO()
        with _opened(content) as image:
            image.thumbnail((2000, 2400))
            image.convert("RGB").save(buffer, "WEBP", quality=88, method=1)
            return cls(data_url("image/webp", buffer.getvalue()), *image.size, note)


@dataclass(frozen=True)
class Slider:
    label: str
    before: Picture
    after: Picture

    @classmethod
    def of(cls, panel: Panel, images: ScoredImages) -> Slider:
        pair = sample_pairs(images.pairs)[0]
        label = f"{panel.label} on {images.title} {pair.name}"
        return cls(label, Picture.of(pair.read()[0]), Picture.of(panel.result(images, pair)))


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _opened(content: np.ndarray | Path | bytes) -> Image.Image:
    if isinstance(content, np.ndarray):
        return Image.fromarray(content)
    return Image.open(io.BytesIO(content) if isinstance(content, bytes) else content)


def sliders_of(plan: Plan) -> list[Slider]:
    """Each paper's own model, or its longer run if there is one, on the first sample of each set."""
    chosen: dict[tuple[str, str], tuple[Panel, ScoredImages]] = {}
    for cell in sorted(plan.all_cells, key=lambda cell: bool(cell.longer_run_of)):
        method, measurement = cell.longer_run_of or cell.method, cell.measurement
        is_own = any(method == paper.facts.method for paper in plan.papers.values())
        if is_own and (cell.table.open or not cell.table.audited) and measurement and not measurement.failure:
            for evaluation in measurement.evaluations[:1]:
                panel = Panel(plan.methods[cell.method].card.title, evaluation.subject, evaluation)
                chosen[method, evaluation.images.title] = panel, evaluation.images
    return [Slider.of(panel, images) for panel, images in chosen.values()]

"""One style for every figure, safe for colour-blind readers."""

import io
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from derainbench.support.ownership import Ledger

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000")
BLUE, ORANGE, GREEN, RED, PURPLE, *_, BLACK = COLOURS
LINES = ("-", "--", "-.", ":")
LOGARITHMIC = ("params_m", "gflops", "seconds")
GRADE_STYLES: dict[str, dict[str, Any]] = {
    "exact": {"marker": "o", "color": BLUE},
    "reduced": {"marker": "s", "color": PURPLE},
    "proxy": {"marker": "^", "color": ORANGE},
}
MARKERS = ("o", "s", "^", "D", "v", "P")
_STYLE: Any = {
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "figure.constrained_layout.h_pad": 0.08,
    "font.size": 9,
    "grid.alpha": 0.3,
    "image.cmap": "cividis",
    "legend.frameon": False,
    "savefig.dpi": 120,
    "text.parse_math": False,  # a dollar sign in a user's name is text
}


def plots(
    rows: int, columns: int, width: float = 4.0, height: float = 3.0, **options: Any
) -> tuple[Drawing, np.ndarray]:
    """A grid of axes, each about width x height inches."""
    drawing = Drawing(figsize=(columns * width, rows * height), layout="constrained")
    return drawing, drawing.subplots(rows, columns, squeeze=False, **options)


def picture_grid(rows: int, columns: int, like: np.ndarray) -> tuple[Drawing, np.ndarray]:
    width = min(2.8, 13 / columns)
    drawing, axes = plots(rows, columns, width, width * min(1.5, like.shape[0] / like.shape[1]) + 0.65)
    for axis in axes.flat:
        axis.set_axis_off()
    return drawing, axes


def show(axis: Axes, image: np.ndarray, title: str = "", **options: Any) -> Any:
    axis.set_axis_off()
    axis.set_title("\n".join(textwrap.fill(line, 30) for line in title.splitlines()))
    return axis.imshow(image, **options)


def logarithmic(axis: Axes, which: str) -> None:
    axis.set(**{f"{which}scale": "log"})
    ticks = getattr(axis, f"{which}axis")
    low, high = ticks.get_view_interval()
    ticks.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    ticks.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ticks.set_minor_formatter(NullFormatter())


def legend_once(drawing: Drawing) -> None:
    """One legend below all the axes."""
    handles = {
        label: handle for axis in drawing.axes for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if labels := sorted(handles):
        drawing.legend([handles[label] for label in labels], labels, loc="outside lower center", ncols=4)


def say_empty(axis: Axes, text: str) -> None:
    axis.set_axis_off()
    axis.text(0.5, 0.5, textwrap.fill(text, 50), ha="center", va="center", transform=axis.transAxes)


def png_of(draw: Callable[..., Drawing], *arguments: Any) -> bytes:
    """Draws in this project's style, and leaves Matplotlib's settings as they were."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        draw(*arguments).savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def draw_to(ledger: Ledger, path: Path, draw: Callable[..., Drawing], *arguments: Any) -> None:
    ledger.write(path, png_of(draw, *arguments))

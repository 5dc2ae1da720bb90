"""What the GS filter does to frequencies and to images."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import erf

from derainbench.ops.filter_taps import gs_kernel, gs_taps, response
from derainbench.ops.filters import low_pass
from derainbench.ops.tensors import to_tensor
from derainbench.plan.figures import PlannedFigure
from derainbench.report.figures.samples import centre, one_sample
from derainbench.report.figures.style import BLACK, BLUE, GREEN, LINES, RED, Drawing, picture_grid, plots, show

_FREQUENCIES = np.linspace(0, 1.6, 601)
_SIGMAS, _SCALES = (10, 20, 30, 60), (8, 16, 32, 64)
_SWEEPS = {"sigma 10": [(10, s) for s in _SCALES], "s 16": [(sigma, 16) for sigma in _SIGMAS]}


def _label_response(axis: Axes, title: str, gain: str) -> None:
    axis.set(title=title, xlabel="frequency (radians per pixel)", ylabel=gain)
    axis.set_xlim(right=1.65)  # room for the legend
    axis.legend(fontsize=8, loc="upper right", frameon=True)
    axis.grid()


def response_1d(_: PlannedFigure) -> Drawing:
    drawing, axes = plots(1, 2, 5, 3.2)
    for axis, (title, settings) in zip(axes[0], _SWEEPS.items(), strict=True):
        for line, (sigma, s) in zip(LINES, settings, strict=True):
            axis.plot(_FREQUENCIES, response(gs_taps(sigma, s), _FREQUENCIES), line, label=f"sigma {sigma}, s {s}")
        sparse = _FREQUENCIES[::12]
        for index, (sigma, s) in enumerate(settings):
            upper, lower = (erf(sigma / np.sqrt(2) * (sparse + side * 2 * np.pi / s)) for side in (1, -1))
            axis.plot(
                sparse, (upper - lower) / 2, ".", color=BLACK, markersize=2, label=None if index else "equation 2"
            )
        _label_response(axis, title, "gain")
    return drawing


def response_2d(_: PlannedFigure) -> Drawing:
    drawing, axes = plots(1, 3, 4, 3.2)
    for axis, (title, settings) in zip(axes[0], _SWEEPS.items(), strict=False):
        for line, (sigma, s) in zip(LINES, settings, strict=True):
            gains = response(gs_kernel(sigma, s), _FREQUENCIES)
            axis.plot(_FREQUENCIES, gains / gains[0], line, label=f"sigma {sigma}, s {s}")
        _label_response(axis, title, "gain / gain at zero")
    kernel = gs_kernel(10, 16)
    waves = np.cos(np.outer(np.linspace(-1, 1, 201), np.arange(len(kernel)) - len(kernel) // 2))
    shades = axes[0, 2].imshow(waves @ kernel @ waves.T / kernel.sum(), extent=(-1, 1, -1, 1))
    axes[0, 2].set(title="sigma 10, s 16", xlabel="horizontal frequency", ylabel="vertical frequency")
    drawing.colorbar(shades, label="gain / gain at zero")
    return drawing


def _layers(pixels: np.ndarray, sigma: float = 10, s: float = 32) -> tuple[np.ndarray, np.ndarray]:
    base = low_pass("gs", sigma, s)(to_tensor(pixels))[0].permute(1, 2, 0).numpy()
    return base, pixels / 255 - base


def _clean_and_rainy(figure: PlannedFigure) -> dict[str, np.ndarray]:
    sample = one_sample(figure)
    assert sample.truth is not None
    return {"clean": centre(sample.truth), "rainy": centre(sample.degraded)}


def base_layers(figure: PlannedFigure) -> Drawing:
    images = _clean_and_rainy(figure)
    drawing, axes = picture_grid(2, 3, images["clean"])
    rows = {"image": [image / 255 for image in images.values()], "base layer": [_layers(i)[0] for i in images.values()]}
    for line, (name, (clean, rainy)) in zip(axes, rows.items(), strict=True):
        show(line[0], clean.clip(0, 1), f"clean {name}")
        show(line[1], rainy.clip(0, 1), f"rainy {name}")
        difference = 255 * (rainy - clean)
        title = f"difference: RMS {np.sqrt(np.mean(difference**2)):.1f}"
        shades = show(line[2], np.abs(difference).mean(axis=2), title, vmin=0, vmax=64)
    drawing.colorbar(shades, ax=axes, label="absolute difference (grey levels)", extend="max", shrink=0.7)
    return drawing


def histograms(figure: PlannedFigure) -> Drawing:
    panels = []
    for name, image in _clean_and_rainy(figure).items():
        detail = _layers(image)[1]
        panels += [(f"{name} image", image / 255, 0.0), (f"{name} detail layer", detail, 0.5)]
    drawing, axes = plots(2, 4, 3, 2.4)
    for (above, below), (title, values, offset) in zip(axes.T, panels, strict=True):
        show(above, (values + offset).clip(0, 1), title)
        edges = (np.arange(0, 257, 4) - 0.5) / 255 - offset
        for channel, (colour, line) in enumerate(zip((RED, GREEN, BLUE), LINES, strict=False)):
            counts = np.histogram(values[..., channel], edges)[0] / values[..., channel].size
            below.stairs(100 * counts, edges, color=colour, linestyle=line, label="RGB"[channel])
        below.set(xlabel="value", ylabel="share of pixels (%)")
    axes[1, 1].legend(handlelength=1.5)
    return drawing


def sigma_layers(figure: PlannedFigure) -> Drawing:
    rainy = _clean_and_rainy(figure)["rainy"]
    drawing, axes = picture_grid(2, len(_SIGMAS), rainy)
    for (above, below), sigma in zip(axes.T, _SIGMAS, strict=True):
        base, detail = _layers(rainy, sigma)
        show(above, base.clip(0, 1), f"base, sigma {sigma}, s 32")
        show(below, (detail + 0.5).clip(0, 1), "detail + 0.5")
    return drawing

"""What happens inside the two networks."""

from typing import Any

import numpy as np
import torch
from matplotlib.collections import LineCollection
from torch import Tensor, nn

from derainbench.methods.weights import load_method
from derainbench.ops.tensors import to_tensor
from derainbench.plan.figures import Panel, PlannedFigure
from derainbench.report.figures.samples import centre, one_sample
from derainbench.report.figures.style import BLACK, Drawing, picture_grid, plots, show
from derainbench.scan.orders import band_orders, spatial_orders

_SIDE = 8
_CROP = 384


def scan_orders(_: PlannedFigure) -> Drawing:
    drawing, axes = plots(1, 4, 3, 3)
    scans = {"spatial": spatial_orders(_SIDE, _SIDE), "band": band_orders(_SIDE, _SIDE)}
    panels = [(name, way, orders[i]) for name, orders in scans.items() for i, way in enumerate(("rows", "columns"))]
    for axis, (name, way, order) in zip(axes[0], panels, strict=True):
        points = np.stack(np.divmod(order.numpy(), _SIDE)[::-1], axis=1)
        steps = np.arange(len(points))
        axis.add_collection(LineCollection(list(np.stack([points[:-1], points[1:]], axis=1)), array=steps[:-1]))
        dots = axis.scatter(*points.T, c=steps, s=22, zorder=3)
        for edge in np.arange(1, 4) * _SIDE / 4 - 0.5 if name == "band" else ():
            style = {"color": BLACK, "linewidth": 1.2 if edge == _SIDE / 2 - 0.5 else 0.3}
            axis.axhline(edge, **style)
            axis.axvline(edge, **style)
        axis.set(title=f"{name} scan, by {way}", xlabel="column", ylabel="row", aspect=1, ylim=(_SIDE - 0.5, -0.5))
    drawing.colorbar(dots, ax=axes, label="step of the scan", shrink=0.8)
    return drawing


def _network(panel: Panel) -> nn.Module:
    assert panel.subject.weights is not None
    return load_method(panel.subject.weights, panel.subject.card)[1]


@torch.no_grad()
def _outputs(network: nn.Module, pixels: np.ndarray, *names: str) -> dict[str, Tensor]:
    """What comes out of each named module, channels last."""
    seen: dict[str, Tensor] = {}

    def watch(name: str) -> Any:
        return network.get_submodule(name).register_forward_hook(lambda _, __, output: seen.update({name: output}))

    hooks = [watch(name) for name in names]
    network(to_tensor(pixels))
    for hook in hooks:
        hook.remove()
    return {name: seen[name] for name in names}


@torch.no_grad()
def branch_features(figure: PlannedFigure) -> Drawing:
    network: Any = _network(figure.panels[0])
    images = [centre(pair.read()[0], _CROP) for pair in figure.pairs]
    drawing, axes = picture_grid(len(images), 5, images[0])
    for line, pixels in zip(axes, images, strict=True):
        height, width, _ = pixels.shape
        branches = {f"stages.0.0.{name.lower()}": f"{name} branch" for name in ("spatial", "band", "Fourier")}
        present = dict(network.named_modules())
        titles = {name: title for name, title in ({"priors.0": "attention map"} | branches).items() if name in present}
        maps = {}
        for name, values in _outputs(network, pixels, *titles).items():
            scale = 2 if name == "priors.0" else 1
            maps[titles[name]] = values[:, : -(-height // scale), : -(-width // scale)]
        show(line[0], pixels, "input")
        for axis, (title, values) in zip(line[1:], maps.items(), strict=False):
            magnitude = values[0].abs().mean(dim=2).numpy()
            low, high = np.percentile(magnitude, (1, 99))
            show(axis, magnitude, title, vmin=low, vmax=high)
    return drawing


def layer_features(figure: PlannedFigure) -> Drawing:
    pixels = centre(one_sample(figure).degraded, _CROP)
    drawing, axes = picture_grid(len(figure.panels), 3, pixels)
    for line, panel in zip(axes, figure.panels, strict=True):
        network: Any = _network(panel)
        numbers = [number for number in (1, 3, 8) if number <= len(network.layers)]
        seen = _outputs(network, pixels, *(f"layers.{number - 1}" for number in numbers))
        for axis, number, features in zip(line, numbers, seen.values(), strict=False):
            first_four = [maps / maps.max().clamp_min(1e-9) for maps in features[0].permute(2, 0, 1)[:4]] * 4
            mosaic = torch.cat([torch.cat(first_four[i : i + 2], dim=1) for i in (0, 2)])
            show(axis, mosaic.numpy(), f"{panel.label}, layer {number}\n{(features == 0).float().mean():.0%} zero")
    return drawing

"""The figures. Each drawing function takes a planned figure and returns a Matplotlib one."""

import importlib
from collections.abc import Callable
from typing import Any

from derainbench.papers.figures import Draw

# Named rather than imported: planning needs only the names, and some of these modules import torch.
_MODULES = {
    "comparisons": (Draw.SIDE_BY_SIDE, Draw.ZOOMED, Draw.ERROR_MAPS, Draw.TRAINING_SAMPLES),
    "filters": (Draw.RESPONSE_1D, Draw.RESPONSE_2D, Draw.BASE_LAYERS, Draw.HISTOGRAMS, Draw.SIGMA_LAYERS),
    "internals": (Draw.SCAN_ORDERS, Draw.BRANCH_FEATURES, Draw.LAYER_FEATURES),
    "timings": (Draw.FILTER_TIMES,),
}


def module_of(draw: Draw) -> str:
    return next(f"{__name__}.{module}" for module, drawn in _MODULES.items() if draw in drawn)


def drawing_function(draw: Draw) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(importlib.import_module(module_of(draw)), draw)
    return function

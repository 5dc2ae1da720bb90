"""pyiqa's metrics, when that extra is installed."""

import contextlib
import importlib.util
import sys
from collections.abc import Callable

import numpy as np

from derainbench.support.errors import UserError


def pyiqa_metric(name: str) -> tuple[Callable[[np.ndarray, np.ndarray | None], float], bool]:
    """The metric, under pyiqa's own conventions, and whether it needs the truth."""
    if importlib.util.find_spec("pyiqa") is None:
        raise UserError(f"unknown metric '{name}'. Known: biqi, psnr, ssim. For pyiqa's, run: pip install pyiqa")
    try:
        import pyiqa
    except (ImportError, RuntimeError) as error:
        raise UserError(f"the metric '{name}' needs pyiqa, which fails to import: {error}") from error
    from derainbench.ops.tensors import to_tensor

    if name not in pyiqa.list_models():
        raise UserError(f"unknown metric '{name}'. Known: biqi, psnr, ssim, and those of pyiqa.list_models()")
    with contextlib.redirect_stdout(sys.stderr):  # It announces its downloads, which would spoil --json.
        metric = pyiqa.create_metric(name)
    needs_truth = metric.metric_mode == "FR"

    def score(restored: np.ndarray, truth: np.ndarray | None) -> float:
        images = [restored, truth] if needs_truth and truth is not None else [restored]
        return float(metric(*(to_tensor(image).contiguous() for image in images)))

    return score, needs_truth

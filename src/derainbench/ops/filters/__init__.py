"""Low-pass filters that split N x C x H x W images into a base and a detail layer.

Each has a `reach`: how many pixels away from an output its inputs can lie.
"""

from derainbench.ops.filter_taps import gaussian_kernel, gs_kernel, matching_gaussian_sigma
from derainbench.ops.filters.edge_preserving import BilateralFilter, GuidedFilter
from derainbench.ops.filters.linear import KernelFilter

LowPass = KernelFilter | GuidedFilter | BilateralFilter
FILTER_NAMES = ("gs", "gaussian", "guided", "bilateral")


def low_pass(name: str, sigma: float = 10, s: float = 32) -> LowPass:
    """`sigma` and `s` set the GS filter, and the Gaussian filter that has the same half-power frequency."""
    if name == "gs":
        return KernelFilter(gs_kernel(sigma, s))
    if name == "gaussian":
        return KernelFilter(gaussian_kernel(matching_gaussian_sigma(sigma, s)))
    if name == "guided":
        return GuidedFilter()
    if name == "bilateral":
        return BilateralFilter()
    raise ValueError(f"unknown filter '{name}'; known: {', '.join(FILTER_NAMES)}")

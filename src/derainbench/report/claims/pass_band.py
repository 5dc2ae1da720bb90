"""The claim that the GS filter's pass band is flat."""

from collections.abc import Iterator

import numpy as np

from derainbench.ops.filter_taps import gs_kernel, gs_taps, response
from derainbench.papers.library import FlatPassBand
from derainbench.report.claims.claim import Claim, Kind, Verdict
from derainbench.report.evidence import Evidence


def pass_band_claims(paper: str, rules: FlatPassBand) -> Iterator[Claim]:
    """Flat: the gain rises nowhere, and does not fall before half the cut-off, by more than the ripple."""
    for dimensions in (1, 2):
        for s in rules.s:
            overshoot = max(0.0, float(gains(dimensions, rules.sigma, s, np.pi).max()) - 1)
            droop = max(0.0, 1 - float(gains(dimensions, rules.sigma, s, np.pi / s).min()))
            worst = f"overshoots by {overshoot:.0%}" if overshoot > droop else f"droops by {droop:.0%}"
            is_flat = max(overshoot, droop) <= rules.ripple
            yield Claim(
                paper,
                "filter",
                Kind.FILTER,
                f"{rules.text} in {dimensions}-D at sigma {rules.sigma} and s {s}",
                dataset="",
                metric="gain",
                published=1.0,
                verdict=Verdict.SUPPORTED if is_flat else Verdict.CONTRADICTED,
                reason=f"it overshoots by {overshoot:.1%}, and droops by {droop:.1%} up to half the cut-off; "
                f"the paper allows {rules.ripple:.0%}",
                measured=1 + overshoot if overshoot > droop else 1 - droop,
                evidence=Evidence.EXACT,
                topic=f"{rules.text} (the paper does not state s)",
                brief=f"in {dimensions}-D at s {s}" if is_flat else f"in {dimensions}-D at s {s} it {worst}",
            )


def gains(dimensions: int, sigma: int, s: int, highest: float) -> np.ndarray:
    """Along an axis, from frequency zero and relative to it."""
    kernel = gs_kernel(sigma, s) if dimensions == 2 else gs_taps(sigma, s)
    return np.asarray(response(kernel, np.linspace(0, highest, 2049)) / kernel.sum())

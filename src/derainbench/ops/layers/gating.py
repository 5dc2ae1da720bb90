"""Gates FreqMamba's two Mamba branches, and sets all three side by side."""

import torch
from torch import Tensor
from torch.nn import functional


def gated_branches(
    features: Tensor, gate: Tensor, spatial: Tensor, band: Tensor | None, fourier: Tensor | None
) -> Tensor:
    """The channels of features + spatial * SiLU(gate), of band * SiLU(gate), and of fourier."""
    gate = functional.silu(gate)
    branches = torch.addcmul(features, spatial, gate), None if band is None else band * gate, fourier
    return torch.cat([branch for branch in branches if branch is not None], dim=3)

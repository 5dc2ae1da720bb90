"""Layer normalisation over channels. Where they are last, it is PyTorch's own."""

from torch.nn import LayerNorm

__all__ = ["LayerNorm"]

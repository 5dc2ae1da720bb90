"""NAFNet (Chen et al., ECCV 2022), from the optional package spandrel."""

from derainbench.networks.baselines.deferred import importing_spandrel

with importing_spandrel():
    from spandrel.architectures.NAFNet import NAFNet

__all__ = ["NAFNet"]

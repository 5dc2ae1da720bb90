"""NAFNet (Chen et al., ECCV 2022), from the optional package spandrel."""

from derainbench.networks.baselines.deferred import torchvision_deferred

with torchvision_deferred():
    from spandrel.architectures.NAFNet import NAFNet

__all__ = ["NAFNet"]

"""DDN (Fu et al., CVPR 2017): GSDerainNet's network behind the guided filter."""

from derainbench.networks.gsderainnet import GSDerainNet


class DDN(GSDerainNet):
    """An architecture of its own, since its authors' weights have their own format."""

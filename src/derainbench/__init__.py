"""Reproduces the FreqMamba and GSDerainNet image-deraining papers."""

import importlib
from typing import TYPE_CHECKING, Any

from derainbench.support.errors import UserError

if TYPE_CHECKING:
    from derainbench.api.networks import create, load, restore
    from derainbench.api.scores import psnr, ssim
    from derainbench.api.sets import dataset

    __version__: str

__all__ = ["UserError", "__version__", "create", "dataset", "load", "psnr", "restore", "ssim"]

# Each is imported on first use, so that importing the package, and --help, need no torch.
_HOMES = {
    "create": "networks",
    "load": "networks",
    "restore": "networks",
    "psnr": "scores",
    "ssim": "scores",
    "dataset": "sets",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    if name in _HOMES:
        return getattr(importlib.import_module(f"derainbench.api.{_HOMES[name]}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__

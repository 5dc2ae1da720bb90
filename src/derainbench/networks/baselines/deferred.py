"""Lets spandrel be imported without two things that it names for networks which are never run here.

One is torchvision, whose build on PyPI fails to import beside a CPU build of PyTorch. The other is the decorator
`torch.jit.script`, which PyTorch no longer has.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

_MODULE = "torchvision.transforms.functional"


class _Deferred:
    """Imports the real thing when it is used, so spandrel stays whole for the program that hosts this one."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _real(self) -> Any:
        return getattr(importlib.import_module(_MODULE), self._name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._real()(*arguments, **options)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # Tools that scan every module's names ask for these.
            raise AttributeError(attribute)
        return getattr(self._real(), attribute)


@contextmanager
def importing_spandrel() -> Iterator[None]:
    stand_in: Any = SimpleNamespace(**{name: _Deferred(name) for name in ("InterpolationMode", "normalize", "rotate")})
    try:
        sys.modules.setdefault(_MODULE, stand_in)
        with patch("torch.jit.script", lambda function: function, create=True):
            yield
    finally:
        if sys.modules[_MODULE] is stand_in:
            del sys.modules[_MODULE]

"""The Python interface, which the package's top level hands out. It changes nothing in the host process."""

import importlib
import os


def _import_opencv() -> None:
    """Importing it extends LD_LIBRARY_PATH, which the host's child processes would inherit."""
    before = os.environ.get("LD_LIBRARY_PATH")
    importlib.import_module("cv2")
    if before is None:
        os.environ.pop("LD_LIBRARY_PATH", None)
    else:
        os.environ["LD_LIBRARY_PATH"] = before


_import_opencv()

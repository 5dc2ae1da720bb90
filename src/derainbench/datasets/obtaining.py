"""The command that supplies a missing data set, fitted model or file of released weights."""

import shlex

from derainbench.datasets.assets import Asset, assets
from derainbench.datasets.catalogue import SetEntry, catalogue


def obtainable() -> dict[str, SetEntry | Asset]:
    """All that derainbench knows by name."""
    return {**catalogue(), **assets()}


def import_command(name: str) -> str:
    entry = obtainable().get(name)
    return f"derainbench data fetch {name}" if entry and entry.source else manual_import_command(name, "PATH")


def manual_import_command(name: str, *arguments: object) -> str:
    return shlex.join(["derainbench", "data", "import", name, *map(str, arguments)])

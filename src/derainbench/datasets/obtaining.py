"""The command that supplies a missing data set, fitted model or file of released weights."""

from derainbench.datasets.assets import assets
from derainbench.datasets.catalogue import catalogue


def import_command(name: str) -> str:
    entry = catalogue().get(name) or assets().get(name)
    return f"derainbench data fetch {name}" if entry and entry.source else f"derainbench data import {name} PATH"

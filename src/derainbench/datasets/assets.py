"""What is known about fitted models and released weights."""

from functools import cache
from pathlib import Path

from derainbench.datasets.catalogue import Download
from derainbench.support.locations import data_folder
from derainbench.support.schema import Schema, read_yaml, validated

ALL_WEIGHTS = "weights"


class Asset(Schema):
    title: str
    page: str
    source: Download | None = None
    files: dict[str, str]

    @property
    def folder(self) -> Path:
        parts = Path(next(iter(self.files))).parts
        return Path(*parts[: 2 if parts[0] == ALL_WEIGHTS else 1])

    @property
    def is_weights(self) -> bool:
        return self.folder.parts[0] == ALL_WEIGHTS

    @property
    def missing(self) -> list[str]:
        return [name for name in self.files if not (data_folder() / name).exists()]

    @property
    def is_imported(self) -> bool:
        return not self.missing


@cache
def assets() -> dict[str, Asset]:
    path = Path(__file__).with_name("assets.yaml")
    return {name: validated(Asset, entry, path) for name, entry in read_yaml(path).items()}

"""What is known about each public data set: its size, layouts, check value and source."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from derainbench.datasets.pairs import Role
from derainbench.support.schema import Schema, read_yaml, validated

SplitName = Literal["train", "test"]
Task = Literal["rain", "dark", "haze"]


class FilePatterns(Schema):
    """Regular expressions for the end of a file's path, in lower case and without the extension.

    Group 1 is the file's name within the set. Whatever comes before the match is the set's root folder.
    """

    input: str
    target: str | None = None
    left: Role | None = None  # each input file holds a pair side by side, with this one on the left
    ignore: str | None = None  # other images that belong in the same folders


class SplitEntry(Schema):
    count: int | None = None
    folders: list[str] = Field(default_factory=list)  # names that its root folder goes by
    layouts: list[FilePatterns]
    sizes: list[tuple[int, int]] = Field(default_factory=list)  # every width x height that occurs
    input_psnr: tuple[Literal["y", "rgb"], float] | None = None
    content_digest: str | None = None  # of the pinned copy
    tested_on: list[str] = Field(default_factory=list)  # the test sets that papers pair this training set with
    leaks: dict[str, list[str]] = Field(default_factory=dict)  # by test set, the images that show its scenes


class Download(Schema):
    """A direct link, or a part of a git repository at one commit."""

    url: str
    commit: str | None = None
    paths: list[str] = Field(default_factory=list)  # from the repository's top, with wildcards; empty for all
    sha256: str | None = None


class SetEntry(Schema):
    title: str
    task: Task = "rain"
    credit: str = ""
    page: str = ""  # where a person can download it
    source: Download | None = None
    truth_source: Download | None = None  # if `source` has only the inputs
    splits: dict[SplitName, SplitEntry]


@cache
def catalogue() -> dict[str, SetEntry]:
    path = Path(__file__).with_name("catalogue.yaml")
    entries = read_yaml(path)
    return {name: validated(SetEntry, entry, path) for name, entry in entries.items() if name != "layouts"}


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def canonical_name(name: str) -> str:
    """The catalogue's name for a set typed in any case, with or without its hyphens."""
    return next((known for known in catalogue() if squeezed(known) == squeezed(name)), name.casefold())


SetName = Annotated[str, AfterValidator(canonical_name)]

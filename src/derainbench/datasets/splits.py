"""A data set on disk: a folder of unchanged image files, and a manifest that pairs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from derainbench.datasets.catalogue import SplitEntry, SplitName, Task, catalogue
from derainbench.datasets.pairs import Pair
from derainbench.images import image_files
from derainbench.support.digests import digest, file_digests
from derainbench.support.errors import UserError, some_of
from derainbench.support.files import check_format, read_json, write_json

if TYPE_CHECKING:
    from derainbench.datasets.survey import Survey

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Split:
    dataset: str
    name: SplitName
    task: Task
    folder: Path
    pairs: tuple[Pair, ...]

    @cached_property
    def pair_digests(self) -> dict[str, str]:
        """By the files' contents as they are now, so an edit after the import shows."""
        names = {path: path.relative_to(self.folder).as_posix() for pair in self.pairs for path in pair.files}
        hashes = file_digests(self.folder, list(names.values()))
        return {pair.name: digest([hashes[names[path]] for path in pair.files], pair.left) for pair in self.pairs}

    @cached_property
    def digest(self) -> str:
        return digest(list(self.pair_digests.items()))

    @property
    def content_digest(self) -> str:
        """The same for the same files under any names."""
        return digest(sorted(self.pair_digests.values()))

    @property
    def entry(self) -> SplitEntry | None:
        known = catalogue().get(self.dataset)
        return known.splits.get(self.name) if known else None

    @property
    def has_truth(self) -> bool:
        return self.pairs[0].has_truth

    @cached_property
    def survey(self) -> "Survey":
        from derainbench.datasets.survey import survey

        protocol = self.entry.input_psnr[0] if self.entry and self.entry.input_psnr else "y"
        return survey(self.pairs, self.digest, protocol)

    @cached_property
    def scenes(self) -> dict[str, str]:
        """Each pair's scene, named after its first pair."""
        return {pair.name: self.pairs[i].name for pair, i in zip(self.pairs, self.survey.scenes, strict=True)}


@dataclass(frozen=True)
class Dataset:
    name: str
    task: Task
    folder: Path
    splits: Mapping[SplitName, Split]

    def split(self, name: SplitName) -> Split:
        if name not in self.splits:
            raise UserError(f"the data set '{self.name}' has no {name} images, only {' and '.join(self.splits)} ones")
        return self.splits[name]


def read_dataset(folder: Path, name: str) -> Dataset:
    manifest = read_json(folder / MANIFEST)
    check_format(folder / MANIFEST, manifest.get("format"), FORMAT)
    splits = {}
    for split_name, content in manifest["splits"].items():
        pairs = tuple(
            Pair(p["name"], folder / p["input"], folder / p["target"] if "target" in p else None, p.get("left"))
            for p in content["pairs"]
        )
        splits[split_name] = Split(name, split_name, manifest["task"], folder, pairs)
    listed = {path for split in splits.values() for pair in split.pairs for path in pair.files}
    present = set(image_files(folder, recursive=True))
    again = f"Import the set again: derainbench data import {name} PATH --replace"
    if missing := sorted(listed - present):
        raise UserError(f"missing file: {some_of(missing)}. {again}")
    if added := sorted(present - listed):
        raise UserError(f"not part of the imported set: {some_of(added)}. {again}")
    return Dataset(name, manifest["task"], folder, splits)


def is_as_written(dataset: Dataset) -> bool:
    """Whether every image still has the content that the manifest was written for."""
    written = read_json(dataset.folder / MANIFEST)["splits"]
    return all(split.digest == written[name]["digest"] for name, split in dataset.splits.items())


def write_manifest(folder: Path, task: Task, splits: Mapping[SplitName, Sequence[Pair]]) -> None:
    """It holds no time or path, so the same files give the same manifest, and the same DVC hash, anywhere."""

    def record(pair: Pair) -> dict[str, str]:
        paths = zip(("input", "target"), pair.files, strict=False)
        files = {role: path.relative_to(folder).as_posix() for role, path in paths}
        return {"name": pair.name, **files, **({"left": pair.left} if pair.left else {})}

    content = {
        name: {"digest": Split("", name, task, folder, tuple(pairs)).digest, "pairs": list(map(record, pairs))}
        for name, pairs in splits.items()
    }
    write_json(folder / MANIFEST, {"format": FORMAT, "task": task, "splits": content})

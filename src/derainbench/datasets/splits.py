"""A data set on disk: a folder of unchanged image files, and a manifest that pairs them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derainbench.datasets.catalogue import SplitEntry, SplitName, Task, catalogue
from derainbench.datasets.obtaining import import_command, manual_import_command
from derainbench.datasets.pairs import Pair
from derainbench.images import image_files
from derainbench.support.cache import cached_json
from derainbench.support.code_digests import code_digest, name_of
from derainbench.support.digests import digest, file_digests
from derainbench.support.errors import UserError, some_of
from derainbench.support.files import check_format, read_json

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
        root = self.folder.absolute()
        names = {path: path.absolute().relative_to(root).as_posix() for pair in self.pairs for path in pair.files}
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
    def survey(self) -> Survey:
        from derainbench.datasets.survey import survey

        protocol = self.entry.input_psnr[0] if self.entry and self.entry.input_psnr else "y"
        return survey(self.pairs, self.digest, protocol)

    @cached_property
    def scenes(self) -> dict[str, str]:
        """Each pair's scene, named after its first pair."""
        from derainbench.datasets.scenes import scene_numbers

        # Apart from the survey, because it compares every image with every other, which an import can do without.
        name = f"scenes/{digest(self.digest, code_digest(name_of(scene_numbers), 'derainbench.datasets.survey'))}"
        numbers = cached_json(name, lambda: scene_numbers(self.survey.thumbnails))
        return {pair.name: self.pairs[number].name for pair, number in zip(self.pairs, numbers, strict=True)}


@dataclass(frozen=True)
class Dataset:
    name: str
    task: Task
    folder: Path
    splits: Mapping[SplitName, Split]

    @property
    def files(self) -> set[Path]:
        return {path for split in self.splits.values() for pair in split.pairs for path in pair.files}

    def split(self, name: SplitName) -> Split:
        if name not in self.splits:
            raise UserError(f"the data set '{self.name}' has no {name} images, only {' and '.join(self.splits)} ones")
        return self.splits[name]


def read_dataset(folder: Path, name: str) -> Dataset:
    dataset = listed_dataset(folder, name)
    listed, present = dataset.files, set(image_files(folder, recursive=True))
    if added := sorted(present - listed):
        raise UserError(f"not part of the imported set: {some_of(added)}. Move such files out of {folder}.")
    for split in dataset.splits.values():
        if missing := sorted({path for pair in split.pairs for path in pair.files} - present):
            raise UserError(f"missing file: {some_of(missing)}. {_how_to_complete(split)}")
    return dataset


def listed_dataset(folder: Path, name: str) -> Dataset:
    """What the manifest lists, whether it is there or not."""

    def pair(record: Mapping[str, Any]) -> Pair:
        target = folder / record["target"] if "target" in record else None
        return Pair(record["name"], folder / record["input"], target, record.get("left"))

    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        check_format(path, manifest["format"], FORMAT)
        task, records = manifest["task"], manifest["splits"].items()
        splits = {key: Split(name, key, task, folder, tuple(map(pair, record["pairs"]))) for key, record in records}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Delete it, and import the set again.") from error
    return Dataset(name, task, folder, splits)


def _how_to_complete(split: Split) -> str:
    options = ["--split", split.name]
    if known := catalogue().get(split.dataset):
        if known.source and split.entry and len(split.pairs) == split.entry.count:
            return f"Repeat its import or, if it was fetched, run: {import_command(split.dataset)}"
    else:
        options += ["--task", split.task]
        if left := split.pairs[0].left:
            options += ["--left", left]
        if not split.has_truth:
            options.append("--unpaired")
    return f"Import the same files again: {manual_import_command(split.dataset, 'PATH', *options)}"


def is_as_written(dataset: Dataset) -> bool:
    """Whether every image is there, with the content that the manifest was written for."""
    written = read_json(dataset.folder / MANIFEST)["splits"]
    return all(path.is_file() for path in dataset.files) and all(
        split.digest == written[name].get("digest") for name, split in dataset.splits.items()
    )


def manifest_of(folder: Path, task: Task, splits: Mapping[SplitName, Sequence[Pair]]) -> dict[str, Any]:
    """It holds no time or path, so the same files give the same manifest, and the same DVC hash, anywhere."""

    def record(pair: Pair) -> dict[str, str]:
        paths = zip(("input", "target"), pair.files, strict=False)
        files = {role: path.relative_to(folder).as_posix() for role, path in paths}
        return {"name": pair.name, **files, **({"left": pair.left} if pair.left else {})}

    content = {
        name: {"digest": Split("", name, task, folder, tuple(pairs)).digest, "pairs": list(map(record, pairs))}
        for name, pairs in splits.items()
    }
    return {"format": FORMAT, "task": task, "splits": content}

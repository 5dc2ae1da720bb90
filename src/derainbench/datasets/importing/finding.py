"""From what the user asked to import, to the pairs of each split."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from derainbench.datasets.catalogue import SetEntry, SplitName, Task, canonical_name, catalogue, squeezed
from derainbench.datasets.folders import Purpose, folder_purpose, named_images
from derainbench.datasets.importing.discovery import discover_pairs, pairs_in_folders, single_files
from derainbench.datasets.importing.guessing import describe_images, guess_folders, guess_left
from derainbench.datasets.importing.layouts import find_published_pairs
from derainbench.datasets.obtaining import manual_import_command
from derainbench.datasets.pairs import Pair, Role
from derainbench.support.errors import UserError


@dataclasses.dataclass(frozen=True)
class OwnSet:
    """How to read a set that the catalogue does not know."""

    split: SplitName | None = None  # of the images whose folders name none
    task: Task = "rain"
    left: Role | None = None
    unpaired: bool = False


@dataclasses.dataclass(frozen=True)
class SetRequest:
    """The arguments of `data import`. It has a `source`, or `input` and `target`, or those two within an archive."""

    name: str
    source: Path | None = None
    input: Path | None = None
    target: Path | None = None
    own: OwnSet | None = None
    published_split: SplitName | None = None  # what `own.split` is to an own set
    replace: bool = False
    pinned_only: bool = False  # a split must have the content digest in the catalogue, if it has one there

    @property
    def entry(self) -> SetEntry | None:
        return catalogue().get(canonical_name(self.name))

    @property
    def task(self) -> Task:
        return (self.entry or self.own or OwnSet()).task

    @property
    def split(self) -> SplitName | None:
        return self.own.split if self.own else self.published_split

    def command(self, *more: str) -> str:
        values: dict[str, object] = {"--input": self.input, "--target": self.target, "--split": self.split}
        flags = {"--own": self.own is not None, "--replace": self.replace}
        if self.own:
            values |= {"--task": None if self.task == "rain" else self.task, "--left": self.own.left}
            flags["--unpaired"] = self.own.unpaired
        words: list[object] = [self.source] if self.source else []
        words += [word for option, value in values.items() if value for word in (option, value)]
        return manual_import_command(self.name, *words, *(flag for flag in flags if flags[flag]), *more)


def find_splits(request: SetRequest, folder: Path, note: Callable[[str], None]) -> dict[SplitName, list[Pair]]:
    """`folder` is the request's source, unpacked."""
    if request.input and request.target:
        inputs, truths = (
            folder / path if (folder / path).is_dir() else path for path in (request.input, request.target)
        )
        return _as_splits(request, {None: pairs_in_folders(inputs, truths)}, _purpose_of_input(inputs))

    images = named_images(folder)
    if request.entry:
        if published := find_published_pairs(folder, images, canonical_name(request.name)):
            return published
        # A download may hold several sets, each in a folder of its name.
        wanted = squeezed(request.name)
        within = {path: name for path, name in images.items() if wanted in map(squeezed, name.split("/")[:-1])}
        images = within or images
    if request.own and (request.own.left or request.own.unpaired):
        found = single_files(images, request.own.left)
    else:
        found = discover_pairs(images) or _refuse(request, folder, list(images))
    splits = _as_splits(request, found, folder_purpose(folder.resolve().name))
    used = {path for pairs in splits.values() for pair in pairs for path in pair.files}
    if left_out := [path for path in images if path not in used]:
        note(f"left out these images: {describe_images(left_out)}".replace(str(folder), str(request.source)))
    return splits


def _purpose_of_input(folder: Path) -> Purpose | None:
    return folder_purpose(*folder.resolve().parts[-2:])


def _as_splits(
    request: SetRequest, found: Mapping[Purpose | None, list[Pair]], purpose_of_source: Purpose | None
) -> dict[SplitName, list[Pair]]:
    """Validation images serve as the test split, unless there are test images."""
    if request.split and list(found) == ["validation"]:
        found = {None: found["validation"]}
    splits: dict[SplitName, list[Pair]] = {}
    if "train" in found:
        splits["train"] = found["train"]
    if test := found.get("test") or found.get("validation"):
        splits["test"] = test
    if rest := found.get(None):
        # Never added to a split that has its own folder, whose scores they would change.
        splits.setdefault(request.split or _default_split(request, rest, purpose_of_source), rest)
    if entry := request.entry:
        if entry.splits.keys().isdisjoint(splits):
            raise UserError(
                f"{entry.title} has no {next(iter(splits))} images, but those in "
                f"{next(iter(splits.values()))[0].input.parent} were taken for such. If they are {entry.title}'s, "
                f"give their folders with --input and --target, and add --split {next(iter(entry.splits))}."
            )
        return {key: splits[key] for key in entry.splits if key in splits}
    return dict(sorted(splits.items(), reverse=True))  # train, then test


def _default_split(request: SetRequest, pairs: Sequence[Pair], stated: Purpose | None) -> SplitName:
    if stated or request.entry is None:
        return "train" if stated == "train" else "test"
    counts = {key: split.count or 0 for key, split in request.entry.splits.items()}
    fitting = [key for key, count in counts.items() if count == len(pairs)]
    fitting = fitting or [key for key, count in counts.items() if count > len(pairs)] or list(counts)[:1]
    if len(fitting) > 1:
        raise UserError(
            f"nothing says which split of {request.entry.title} these {len(pairs)} pairs are from. "
            f"Training pairs need --split train. For test pairs, run: {request.command('--split', 'test')}"
        )
    return fitting[0]


def _refuse(request: SetRequest, folder: Path, images: Sequence[Path]) -> NoReturn:
    problem = f"cannot tell the inputs from the ground truth. Images found: {describe_images(images)}."
    if guess := guess_folders(folder, images, request.task):
        if folder == request.source:
            command = dataclasses.replace(request, source=None, input=guess[0], target=guess[1]).command()
        else:
            inputs, truths = (path.relative_to(folder) for path in guess)
            command = dataclasses.replace(request, input=inputs, target=truths).command()
        raise UserError(f"{problem} If {guess[1]} is the ground truth, run: {command}")
    if request.own is None:
        command = manual_import_command(request.name, "--input", "DIR", "--target", "DIR")
        raise UserError(f"{problem} No two folders have matching file names. Once two do, run: {command}")
    if left := guess_left(images, request.task):
        raise UserError(f"{problem} If each holds a pair side by side, run: {request.command('--left', left)}")
    raise UserError(
        f"{problem} No two folders have matching file names. "
        f"If these are photos without ground truth, run: {request.command('--unpaired')}"
    )

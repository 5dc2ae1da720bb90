"""Finds a data set's pairs in a folder, by the layouts that the catalogue declares."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from derainbench.datasets.catalogue import FilePatterns, SetEntry, SplitEntry, SplitName, catalogue, squeezed
from derainbench.datasets.naming import match_names, name_key, natural_order
from derainbench.datasets.pairs import Pair, Role
from derainbench.images import image_files
from derainbench.support.errors import UserError, some_of

_INPUT_FOLDERS = "input|inputs|rain|rainy|rainy_image|low|dark|hazy|haze|degraded|lq"
_TRUTH_FOLDERS = "target|targets|gt|norain|clean|clear|ground_truth|groundtruth|truth|high|normal|hq"
_SPLIT_FOLDERS: dict[SplitName, list[str]] = {"train": ["train", "training"], "test": ["test", "testing"]}


def own_layouts(left: Role | None, unpaired: bool) -> list[FilePatterns]:
    """For a set that the catalogue does not know."""
    if left or unpaired:
        return [FilePatterns(input="([^/]+)", left=left)]
    return [
        FilePatterns(input=f"(?:{_INPUT_FOLDERS})/([^/]+)", target=f"(?:{_TRUTH_FOLDERS})/([^/]+)"),
        *catalogue()["rain100l"].splits["test"].layouts,
        FilePatterns(input=r"([^/]+)[_-](?:rain|rainy|hazy|input)", target=r"([^/]+)[_-](?:gt|clean|norain|target)"),
    ]


def own_splits(layouts: list[FilePatterns]) -> dict[SplitName, SplitEntry]:
    return {name: SplitEntry(folders=folders, layouts=layouts) for name, folders in _SPLIT_FOLDERS.items()}


@dataclass
class _Candidate:
    """The files that one layout finds under one root folder, with their names in the set."""

    layout: FilePatterns
    root: str
    files: dict[str, dict[Path, str]] = field(default_factory=lambda: {"input": {}, "target": {}, "ignore": {}})

    def is_named(self, names: list[str]) -> bool:
        return squeezed(PurePosixPath(self.root).name) in map(squeezed, names)

    def lies_within(self, name: str) -> bool:
        return squeezed(name) in map(squeezed, PurePosixPath(self.root).parts)


def find_pairs(
    source: Path, name: str, entry: SetEntry, default_split: SplitName | None = None
) -> dict[SplitName, list[Pair]]:
    """A root folder named after a split is that split. A lone root with another name is `default_split`."""
    files = {path: _comparable(source, path) for path in image_files(source, recursive=True)}
    if not files:
        raise UserError(f"{source} holds no images")
    # One archive may hold a training set and a test set that the catalogue lists apart.
    taken = [folder for other in catalogue().values() for s in other.splits.values() for folder in s.folders]
    found = {}
    for split_name, split in entry.splits.items():
        candidates = _candidates(files, split.layouts)
        named = [c for c in candidates if c.is_named([name])] or [c for c in candidates if c.is_named(split.folders)]
        if len(entry.splits) == 1 or not split.folders or split_name == default_split:
            named = named or [c for c in candidates if not c.is_named(taken) or not split.folders]
        elif default_split or len(entry.splits) > 1:
            named = [c for c in candidates if c.is_named(split.folders)]
        named = [c for c in named if c.lies_within(name)] or named
        if len(roots := sorted({c.root for c in named})) > 1:
            raise UserError(f"{source} holds several sets ({some_of(roots)}); give the folder of {entry.title}")
        if named:
            found[split_name] = _pairs(max(named, key=lambda c: sum(map(len, c.files.values()))), files)
    if not found:
        raise UserError(f"{source} is not laid out as {entry.title}. Expected {_describe(entry)}")
    return found


def _comparable(source: Path, path: Path) -> str:
    # With the source's own name, so that the user may point at a split's folder or at any folder above it.
    relative = PurePosixPath(source.resolve().name, *path.relative_to(source).parts)
    return unicodedata.normalize("NFC", str(relative.with_suffix("")))


def _candidates(files: dict[Path, str], layouts: list[FilePatterns]) -> list[_Candidate]:
    candidates: dict[tuple[int, str], _Candidate] = {}
    for index, layout in enumerate(layouts):
        for role in ("input", "target", "ignore"):
            if (pattern := getattr(layout, role)) is None:
                continue
            expression = re.compile(f"(?:^|/){pattern}$", re.IGNORECASE)
            for path, text in files.items():
                if match := expression.search(text):
                    root = text[: match.start()]
                    candidate = candidates.setdefault((index, root), _Candidate(layout, root))
                    candidate.files[role][path] = match[match.lastindex or 0].replace("/", "-")
    complete = [c for c in candidates.values() if c.files["input"] and (c.files["target"] or not c.layout.target)]
    # The halves of a two-folder set would otherwise also pass as two sets of single files.
    paired = {path for c in complete if c.layout.target for role in ("input", "target") for path in c.files[role]}
    return [c for c in complete if c.layout.target or paired.isdisjoint(c.files["input"])]


def _pairs(candidate: _Candidate, files: dict[Path, str]) -> list[Pair]:
    inputs, targets, ignored = candidate.files.values()
    folders = {path.parent for path in [*inputs, *targets]}
    known = inputs | targets | ignored
    if strays := [path for path in files if path.parent in folders and path not in known]:
        raise UserError(f"these images do not follow the set's naming rule: {some_of(strays)}")
    if candidate.layout.target:
        matches = match_names(list(inputs), list(targets), known.__getitem__)
        pairs = [Pair(inputs[image], image, truth) for image, truth in matches]
    else:
        pairs = [Pair(name, path, left=candidate.layout.left) for path, name in inputs.items()]
    seen: dict[tuple[str, ...], Pair] = {}
    for pair in pairs:
        if (rival := seen.setdefault(name_key(pair.name), pair)) is not pair:
            raise UserError(f"ambiguous names: {rival.input} and {pair.input} are both '{pair.name}'")
    return sorted(pairs, key=lambda pair: natural_order(pair.name))


def _describe(entry: SetEntry) -> str:
    def readable(pattern: str) -> str:
        pattern = re.sub(r"\(\?:([^()|]*)[^()]*\)\??", r"\1", pattern.replace(r"\d+", "N").replace("[^/]+", "NAME"))
        return re.sub(r"[()?]", "", pattern)

    def example(layout: FilePatterns) -> str:
        if layout.target:
            return f"{readable(layout.input)} with {readable(layout.target)}"
        return readable(layout.input) + (" with both images side by side" if layout.left else "")

    return "; ".join(
        f"for {name}{f', in a folder {split.folders[0]}' if split.folders else ''}: "
        + ", or ".join(dict.fromkeys(map(example, split.layouts)))
        for name, split in entry.splits.items()
    )

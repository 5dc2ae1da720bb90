"""Finds a published set's pairs in a folder, by the layouts that the catalogue declares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from derainbench.datasets.catalogue import FilePatterns, SplitName, catalogue, squeezed
from derainbench.datasets.importing.discovery import finished
from derainbench.datasets.naming import match_names
from derainbench.datasets.pairs import Pair
from derainbench.support.errors import UserError, some_of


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


def find_published_pairs(source: Path, images: Mapping[Path, str], name: str) -> dict[SplitName, list[Pair]]:
    """A root folder named after a split is that split. Empty if no layout fits."""
    entry, top = catalogue()[name], source.resolve().name
    # With the source's own name, so that the user may point at a split's folder or at any folder above it.
    files = {path: f"{top}/{below}" for path, below in images.items()}
    # One archive may hold a training set and a test set that the catalogue lists apart.
    taken = [folder for other in catalogue().values() for s in other.splits.values() for folder in s.folders]
    found = {}
    for split_name, split in entry.splits.items():
        candidates = _candidates(files, split.layouts)
        named = [c for c in candidates if c.is_named([name])] or [c for c in candidates if c.is_named(split.folders)]
        if len(entry.splits) == 1 or not split.folders:
            named = named or [c for c in candidates if not c.is_named(taken) or not split.folders]
        else:
            named = [c for c in candidates if c.is_named(split.folders)]
        named = [c for c in named if c.lies_within(name)] or named
        if len(roots := sorted({c.root for c in named})) > 1:
            raise UserError(f"{source} holds several sets ({some_of(roots)}); give the folder of {entry.title}")
        if named:
            found[split_name] = _pairs(max(named, key=lambda c: sum(map(len, c.files.values()))), files)
    return found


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
                    candidate.files[role][path] = match[match.lastindex or 0]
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
    return finished(pairs)

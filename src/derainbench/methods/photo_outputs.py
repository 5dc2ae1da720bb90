"""Where `restore` puts each result, and whether it may. All of it is settled before any work."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from derainbench.images import image_files, is_writable_name
from derainbench.support.errors import UserError, some_of
from derainbench.support.ownership import Ledger

Say = Callable[[str], None]


class Ledgers:
    """One for each folder, kept apart from it, so that no stray file lands among the user's photos."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Ledger] = {}

    def beside(self, path: Path) -> Ledger:
        if path.parent not in self._by_folder:
            self._by_folder[path.parent] = Ledger.kept_apart(path.parent, "restore")
        return self._by_folder[path.parent]

    def is_result(self, path: Path) -> bool:
        return self.beside(path).owns(path)

    def check(self, paths: Iterable[Path]) -> None:
        for _, neighbours in itertools.groupby(sorted(paths), lambda path: path.parent):
            in_folder = list(neighbours)
            self.beside(in_folder[0]).check(in_folder)


def plan_outputs(source: Path, output: Path, ledgers: Ledgers, say: Say) -> dict[Path, Path]:
    """Each input's own output. It is a new file, or an unchanged result of an earlier `restore`."""
    if source.is_dir():
        inputs = _inputs(source, output, ledgers, say)
        outputs = _distinct({path: _writable(output / path.relative_to(source)) for path in inputs}, say)
    elif not source.exists():
        raise UserError(f"{source}: no such file or folder")
    elif output.is_dir() or not output.suffix:
        outputs = {source: _writable(output / source.name)}
    elif is_writable_name(output):
        outputs = {source: output}
    else:
        raise UserError(f"cannot write {output}: '{output.suffix}' is not a format that can be written; use .png")
    for folder in {folder for target in outputs.values() for folder in target.parents}:
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file, but the results need a folder there")
    originals = _identities(outputs)
    for target in outputs.values():
        if _identities([target]) & originals:
            raise UserError(f"{target} is an input, and would be overwritten. Choose another output.")
    ledgers.check(outputs.values())
    return outputs


def _inputs(source: Path, output: Path, ledgers: Ledgers, say: Say) -> list[Path]:
    images = image_files(source, recursive=True)
    if output.resolve() != source.resolve() and output.resolve().is_relative_to(source.resolve()):
        inside = {path for path in images if path.parent.resolve().is_relative_to(output.resolve())}
        if originals := sorted(path for path in inside if not ledgers.is_result(path)):
            raise UserError(
                f"{output} lies inside {source}, and holds images that are not unchanged results of this command: "
                f"{some_of(originals)}. Move or delete them, or choose another output."
            )
        images = [path for path in images if path not in inside]
    if not images:
        raise UserError(f"{source} holds no images")
    # A folder of nothing but results is meant as the input, say of a second method.
    originals = [path for path in images if not ledgers.is_result(path)] or images
    if len(originals) < len(images):
        say(f"leaving out earlier results: {some_of(sorted({*images} - {*originals}), 3)}")
    return originals


def _writable(path: Path) -> Path:
    return path if is_writable_name(path) else path.with_name(f"{path.name}.png")


def _distinct(wanted: Mapping[Path, Path], say: Say) -> dict[Path, Path]:
    """Names that any file system tells apart. An input whose name needs no change has the first claim to it."""

    def spelling(path: Path) -> str:
        return unicodedata.normalize("NFC", str(path.parent.resolve() / path.name)).casefold()

    outputs, taken, reserved = {}, set(), set(map(spelling, wanted.values()))
    for path in sorted(wanted, key=lambda path: path.name != wanted[path].name):
        target, number = wanted[path], 1
        if spelling(target) in taken:
            while spelling(target) in taken or spelling(target) in reserved:
                number += 1
                target = wanted[path].with_stem(f"{wanted[path].stem}-{number}")
            say(f"{path} becomes {target}, since another result takes its name")
        taken.add(spelling(target))
        outputs[path] = target
    return outputs


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    statuses = (path.stat() for path in paths if path.exists())
    return {(status.st_dev, status.st_ino) for status in statuses}

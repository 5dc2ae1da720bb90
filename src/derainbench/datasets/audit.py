"""Lists the scenes that training sets share with test sets, and draws them side by side."""

import dataclasses
import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from derainbench.datasets.leaks import Leak, find_leaks, imported_test_splits
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.datasets.store import imported_names, open_dataset
from derainbench.support.ownership import Ledger
from derainbench.support.parallel import map_images
from derainbench.support.tidy import csv_text

_SIDE, _CAPTION, _ACROSS, _PER_SHEET = 192, 18, 3, 30


def audit(folder: Path) -> dict[tuple[str, str], list[Leak]]:
    """By training set and test set. Writes leaks.csv and sheets of the matches into `folder`."""
    datasets = map(open_dataset, imported_names())
    trains, tests = [d.splits["train"] for d in datasets if "train" in d.splits], imported_test_splits()
    found, files = {}, {}
    for train, test in ((train, test) for train in trains for test in tests if train.task == test.task):
        leaks = found[train.dataset, test.dataset] = find_leaks(train, test)
        one_per_scene = list({train.scenes[leak.training_image]: leak for leak in reversed(leaks)}.values())[::-1]
        shown = leaks if len(leaks) <= _PER_SHEET else one_per_scene
        for sheet, start in enumerate(range(0, len(shown), _PER_SHEET), 1):
            path = folder / f"leaks_{train.dataset}_{test.dataset}_{sheet}.png"
            files[path] = _sheet(shown[start : start + _PER_SHEET], train, test)
    rows = [{"training_set": name, **dataclasses.asdict(leak)} for (name, _), leaks in found.items() for leak in leaks]
    columns = ["training_set", *(field.name for field in dataclasses.fields(Leak))]
    files[folder / "leaks.csv"] = csv_text(columns, rows).encode()

    ledger = Ledger(folder, "data audit")
    changed = {path: content for path, content in files.items() if not path.is_file() or path.read_bytes() != content}
    ledger.check(changed)
    for outdated in ledger.files():
        if outdated not in files and ledger.owns(outdated):
            ledger.remove(outdated)
    for path, content in changed.items():
        ledger.write(path, content)
    return found


def _sheet(leaks: list[Leak], train: Split, test: Split) -> bytes:
    """A PNG file."""

    def small(pair: Pair) -> Image.Image:
        degraded, truth = pair.read()
        return ImageOps.contain(Image.fromarray(degraded if truth is None else truth), (_SIDE, _SIDE))

    ours, theirs = ({pair.name: pair for pair in split.pairs} for split in (train, test))
    pairs = [pair for leak in leaks for pair in (ours[leak.training_image], theirs[leak.test_image])]
    cell = 2 * _SIDE + 24, _SIDE + 2 * _CAPTION
    sheet = Image.new("RGB", (cell[0] * min(_ACROSS, len(leaks)), cell[1] * -(-len(leaks) // _ACROSS)), "white")
    for index, (pair, picture) in enumerate(zip(pairs, map_images(small, pairs, "drawing"), strict=True)):
        match, is_test = divmod(index, 2)
        left, top = match % _ACROSS * cell[0] + is_test * (_SIDE + 2), match // _ACROSS * cell[1]
        label = f"test {pair.name} ({leaks[match].similarity:.2f})" if is_test else f"train {pair.name}"
        ImageDraw.Draw(sheet).text((left + 2, top + 2), label, fill="black", font_size=12)
        sheet.paste(picture, (left, top + _CAPTION))
    sheet.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()

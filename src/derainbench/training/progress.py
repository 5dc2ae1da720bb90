"""How far a run has come. Imports no torch."""

from contextlib import suppress
from pathlib import Path

from derainbench.methods.weights_records import DamagedFile, read_record
from derainbench.training.file_names import CHECKPOINT, PREVIOUS_CHECKPOINT, WEIGHTS
from derainbench.training.runs import Run


def pixels_done(run: Run, folder: Path) -> int:
    """Of `run.recipe.pixels`, those that training in `folder` need not repeat."""
    for name in (WEIGHTS, CHECKPOINT, PREVIOUS_CHECKPOINT):
        with suppress(DamagedFile, OSError):
            if (record := read_record(folder / name)).get("digest") == run.digest:
                return (
                    run.recipe.pixels if name == WEIGHTS else run.recipe.pixels_after(record["progress"]["iteration"])
                )
    return run.recipe.pixels_after(run.start.iteration if run.start else 0)

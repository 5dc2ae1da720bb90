"""The command that trains one method."""

from pathlib import Path
from typing import Annotated

from typer import Option

from derainbench.cli.common import Changes, MethodName, parse_assignments, say


def train(
    method: MethodName,
    data: Annotated[str, Option(help="An imported or demo data set.")],
    scale: Annotated[str | None, Option(help="Shorten and narrow the card as this scale does.")] = None,
    changes: Changes = None,
    seed: Annotated[int, Option(min=0)] = 0,
    threads: Annotated[int | None, Option(min=1, help="By default, every core. Part of the run's digest.")] = None,
    keep_leaks: Annotated[bool, Option("--keep-leaks", help="Also train on images that show test scenes.")] = False,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 60,
    output: Annotated[Path | None, Option("--output", "-o", help="By default, a folder under runs/.")] = None,
) -> None:
    """Train a method. The same command resumes an interrupted run."""
    from derainbench.datasets.selection import select
    from derainbench.datasets.store import open_dataset
    from derainbench.methods.library import library_with
    from derainbench.methods.scales import Scale
    from derainbench.plan.settings import load_settings
    from derainbench.support.parallel import usable_cores
    from derainbench.training.runs import Run

    chosen_scale = load_settings({"scale": scale}) if scale else Scale()
    card = chosen_scale.card(*library_with(method), parse_assignments("--set", changes))
    split = open_dataset(data).split("train")
    selection = select(split, keep_leaks=keep_leaks)
    run = Run(card, selection, seed, threads or usable_cores())
    folder = output or Path("runs") / run.name
    counts = f"{len(selection.training)} pairs, {len(selection.validation)} validation scenes"
    say(f"{card.title}: {sum(run.recipe.iterations):,} iterations on {counts}, in {folder}")
    if selection.left_out:
        say(f"{len(selection.left_out)} images that show test scenes are left out")

    from derainbench.training import loop

    print(loop.train(run, folder, checkpoint_seconds))

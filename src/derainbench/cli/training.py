"""The command that trains one method."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from derainbench.cli.common import Changes, MethodName, parse_assignments, say
from derainbench.support.errors import UserError


def train(
    method: MethodName,
    data: Annotated[str, Option(help="An imported or demo data set.")],
    scale: Annotated[str | None, Option(help="Shorten and narrow the card as this scale does.")] = None,
    changes: Changes = None,
    init: Annotated[
        str | None, Option(metavar="FILE_OR_METHOD", help="Fine-tune these weights instead of random ones.")
    ] = None,
    extend: Annotated[
        Path | None, Option(help="Carry the finished run in this folder on, to a larger recipe.iterations.")
    ] = None,
    validation: Annotated[
        str | None, Option(help="An imported set to validate on. By default, scenes held out of training.")
    ] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also write the log for TensorBoard.")] = False,
    seed: int = 0,
    threads: Annotated[int | None, Option(help="By default, every core. Part of the run's digest.")] = None,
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
    from derainbench.support.gpus import check_given_gpu
    from derainbench.support.parallel import usable_cores
    from derainbench.training.file_names import RUNS
    from derainbench.training.runs import Run
    from derainbench.training.starts import as_trained

    chosen_scale = load_settings({"scale": scale}) if scale else Scale()
    assigned = parse_assignments("--set", changes)
    card = chosen_scale.card(*library_with(method), assigned | _card_keys(init, extend, validation, tensorboard))
    if init:
        card = as_trained(card, assigned.get("arguments") or {})
    selection = select(open_dataset(data).split("train"), keep_leaks=keep_leaks)
    run = Run(card, selection, seed, usable_cores() if threads is None else threads)
    folder = output or RUNS / run.name
    counts = f"{len(run.data.training)} pairs, validating on {len(run.data.validation)}"
    say(f"{card.title}: {sum(run.recipe.iterations):,} iterations on {counts}, in {folder}")
    if run.data.left_out:
        say(f"{len(run.data.left_out)} images that show test scenes are left out")
    if (split := run.data.validation_split) and (barred := len(split.pairs) - len(run.data.validation)):
        say(f"{barred} images of '{split.dataset}' show training or test scenes, and are left out of validation")
    if run.start and run.start.iteration:
        say(f"carrying on from iteration {run.start.iteration:,} of {run.start.weights.parent}")
    elif run.start:
        say(f"starting from {run.start.weights}, with the arguments {card.arguments}")

    from derainbench.training import loop

    check_given_gpu(in_workflow=False)
    print(loop.train(run, folder, checkpoint_seconds))


def _card_keys(init: str | None, extend: Path | None, validation: str | None, tensorboard: bool) -> dict[str, Any]:
    """A card's paths are relative to the card, and those of the command line to the working folder."""
    from derainbench.training.file_names import WEIGHTS

    if init and extend:
        raise UserError("pass either --init or --extend. An extension goes on from the weights of its run.")
    keys: dict[str, Any] = {}
    if init:
        path = Path(init).expanduser()
        is_name = path.name == init and not (path.is_file() or (path / WEIGHTS).is_file())
        keys |= {"init": init if is_name else str(path.absolute()), "extend_run": None}
    if extend:
        keys["extend_run"] = str(extend.expanduser().absolute())
    if validation:
        keys["validation"] = validation
    if tensorboard:
        keys["tensorboard"] = True
    return keys

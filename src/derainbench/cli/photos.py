"""The command that restores the user's own photos."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from derainbench.cli.common import say


def restore(
    source: Annotated[Path, Argument(metavar="INPUT", help="An image, or a folder of them.")],
    output: Annotated[Path, Option("--output", "-o", help="A file, or a folder.")],
    method: Annotated[
        str | None, Option(help="A method's name or card. By default, the shipped model for photos.")
    ] = None,
    weights: Annotated[
        Path | None, Option(help="By default, the method's released ones, else its longest training.")
    ] = None,
) -> None:
    """Restore photos of any size."""
    from derainbench.methods import photos

    failures = photos.restore(source, output, method, weights, say)
    for failure in failures:
        say(f"error: {failure}")
    if failures:
        raise typer.Exit(1)

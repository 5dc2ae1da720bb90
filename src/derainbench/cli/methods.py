"""Commands on one method."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from derainbench.cli.common import Changes, JsonFlag, MethodName, parse_assignments, print_columns, print_json, say
from derainbench.cli.scoring import print_scores


def evaluate(
    method: Annotated[str, Argument(help="A method's name or card, or 'input' for the degraded images themselves.")],
    data: Annotated[str, Option(help="An imported or demo data set.")],
    weights: Annotated[Path | None, Option(help="By default, the method's released or longest-trained ones.")] = None,
    protocol: Annotated[str, Option(help="y, y-rounded, rgb or gt-mean.")] = "y",
    truncate: Annotated[bool, Option("--truncate", help="Cut results to 8 bits, as some authors do.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score one method on one test set, as the workflow would."""
    from derainbench.measure.single import evaluate_method

    print_scores(evaluate_method(method, data, weights, protocol, truncate, say), as_json)


def cost(
    method: MethodName,
    size: Annotated[int, Option(help="Side of the square input.")] = 256,
    changes: Changes = None,
    as_json: JsonFlag = False,
) -> None:
    """Count a method's parameters and operations, and measure its time and memory."""
    from derainbench.methods.library import load_card

    card = load_card(method, parse_assignments("--set", changes))
    from derainbench.measure.cost import measure_cost

    result = measure_cost(card, size, seconds=0.5)
    if as_json:
        return print_json({"method": card.name} | result)
    print_columns(
        [
            [card.title, f"one {size} x {size} image"],
            ["parameters", f"{result['params']:,}"],
            ["GMACs", f'{result["gmacs"]:.3f} in convolutions and matrix products: the field\'s "GFLOPs"'],
            ["GMACs, full", f"{result['gmacs_full']:.3f}"],
            *([f"  {kind}", f"{count:.3f}"] for kind, count in result["gmacs_by_kind"].items()),
            ["time", f"{1000 * result['seconds']:.1f} ms"],
            ["peak memory", f"{result['peak_mb']:.1f} MB"],
            ["machine", ", ".join(f"{key} {value}" for key, value in result["machine"].items())],
        ]
    )


def methods() -> None:
    """List the methods, and what can be done with each."""
    from derainbench.methods.library import CardLibrary

    library = CardLibrary()
    print_columns([[card.name, card.title, card.status] for card in map(library.card, library.names)])

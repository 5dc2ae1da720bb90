"""Commands on one method."""

from typing import Annotated

from typer import Option

from derainbench.cli.common import Changes, JsonFlag, MethodName, parse_assignments, print_columns, print_json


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
        return print_json(result)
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

"""What the commands share."""

import json
import math
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from derainbench.support.errors import UserError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
MethodName = Annotated[str, typer.Argument(help="A method's name, or the path of a card.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", help="Change the card, as in recipe.iterations=500 or arguments.width=16.")
]


def command_group(help_text: str) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def say(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    def text(item: Any) -> str:
        if isinstance(item, dict):
            return "{" + ", ".join(f"{json.dumps(key)}: {text(inner)}" for key, inner in item.items()) + "}"
        if isinstance(item, list):
            return "[" + ", ".join(map(text, item)) + "]"
        # JSON has no word for the PSNR of equal images, but parsers read this number as infinity.
        return "1e999" if item == math.inf else json.dumps(item)

    print(text(value))


def print_columns(rows: Sequence[Sequence[object]]) -> None:
    texts = [[str(value).encode(errors="replace").decode() for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def parse_assignments(option: str, changes: list[str] | None) -> dict[str, Any]:
    from derainbench.support.schema import merged, parse_yaml

    result: dict[str, Any] = {}
    for change in changes or ():
        key, equals, text = change.partition("=")
        if not equals:
            raise UserError(f"{option} {change}: write it as KEY=VALUE")
        value = parse_yaml(text, f"{option} {change}")
        for part in reversed(key.split(".")):
            value = {part: value}
        result = merged(result, value)
    return result

"""Builds the network that a card names."""

import importlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from torch import nn

from derainbench.methods.cards import Card
from derainbench.networks.multiples import padded
from derainbench.support.errors import UserError

# YAML 1.2 reads these as text, and any text is true to Python.
_SWITCH_WORDS = {"no": False, "off": False, "false": False, "yes": True, "on": True, "true": True}
_SAYS_LITTLE = (inspect.Parameter.empty, Any, object, list, dict)


def build_network(card: Card, **overrides: Any) -> nn.Module:
    if card.network is None:
        raise UserError(f"{card.title} has no network here. {card.status}".strip())
    check_packages(card)
    try:
        with _working_folder_importable():
            make = getattr(importlib.import_module(card.module), card.architecture)
            network = make(**_checked(make, card.arguments | overrides))
    except Exception as error:  # It is the user's code, or the user's arguments.
        raise UserError(f"card '{card.name}': cannot build {card.network}: {described(error)}") from error
    if not isinstance(network, nn.Module):
        raise UserError(f"card '{card.name}': {card.network} is not a torch.nn.Module")
    return padded(network, card.multiple) if card.multiple else network


def check_packages(card: Card) -> None:
    if card.missing_package:
        raise UserError(f"{card.title} needs an optional package. Run: {card.missing_package}")


def described(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


@contextmanager
def _working_folder_importable() -> Iterator[None]:
    sys.path.append(folder := str(Path.cwd()))
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def _checked(make: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Each argument as the type that the network declares for it."""
    signature = inspect.signature(make)
    with suppress(NameError, AttributeError):  # An annotation may name what is imported for type checkers alone.
        signature = inspect.signature(make, eval_str=True)
    return {name: _as_declared(name, value, signature.parameters.get(name)) for name, value in arguments.items()}


def _as_declared(name: str, value: Any, parameter: inspect.Parameter | None) -> Any:
    declared, default = (parameter.annotation, parameter.default) if parameter else (Any, None)
    if value is default:
        return value
    if isinstance(declared, str) or declared in _SAYS_LITTLE:
        if not isinstance(default, bool):
            return value if isinstance(default, str) else _with_switches(value)
        declared = bool
    try:
        return TypeAdapter(declared, config=ConfigDict(arbitrary_types_allowed=True)).validate_python(value)
    except PydanticUserError:  # a type that has no check
        return value
    except ValidationError as error:
        raise UserError(f"the argument '{name}' is {value!r}. {error.errors()[0]['msg']}") from error


def _with_switches(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_switches, value))
    if isinstance(value, dict):
        return {key: _with_switches(item) for key, item in value.items()}
    return _SWITCH_WORDS.get(value.casefold(), value) if isinstance(value, str) else value

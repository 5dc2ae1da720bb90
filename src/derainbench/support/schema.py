"""YAML files checked against typed schemas."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor

from derainbench.support.errors import UserError


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


Item = TypeVar("Item")


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
Name = Annotated[str, BeforeValidator(lambda name: str(name).casefold())]


def is_yaml_name(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


class _DecimalsAsText(SafeConstructor):
    pass


_DecimalsAsText.add_constructor("tag:yaml.org,2002:float", SafeConstructor.construct_scalar)


def parse_yaml(text: bytes | str, source: object, keep_digits: bool = False) -> Any:
    """With `keep_digits`, 0.980 stays that text, and a schema that wants a number converts it."""
    yaml = YAML(typ="safe")
    if keep_digits:
        yaml.Constructor = _DecimalsAsText
    try:
        return yaml.load(text)
    except YAMLError as error:
        raise UserError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from error


def read_yaml(path: Path, keep_digits: bool = False) -> dict[str, Any]:
    content = parse_yaml(path.read_bytes(), path, keep_digits)
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold 'key: value' lines")
    return content


def validated[SchemaType: BaseModel](schema: type[SchemaType], content: Any, source: object) -> SchemaType:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise UserError(f"{source}: " + "; ".join(map(_describe, error.errors()))) from error


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}'"
    message = problem["msg"].removeprefix("Value error, ")
    return f"'{key}': {message}" if key else message


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied. Nested mappings merge; anything else is replaced."""
    result = copy.deepcopy(dict(base))
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result

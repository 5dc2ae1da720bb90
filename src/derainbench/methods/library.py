"""Finds cards by name, and resolves what they extend."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from derainbench.methods.cards import Card
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import PROJECT
from derainbench.support.schema import is_yaml_name, merged, parse_yaml, validated

# Changes to cards by name. A change to a card also reaches its variants, unless they set that key.
Overrides = Mapping[str, Mapping[str, Any]]

_NOT_INHERITED = ("weights", "results", "status", "extend_run")


class CardLibrary:
    """The project's cards, and those in `models/` and `baselines/` of the working folder, which replace namesakes.

    A file that cannot be read is reported when its method is asked for, so it hinders no other.
    """

    def __init__(self, extra: tuple[Path, ...] = ()) -> None:
        self._entries: dict[str, tuple[Path, dict[str, Any]]] = {}
        self._faults: dict[str, str] = {}
        folders = [root / kind for root in (PROJECT, Path.cwd()) for kind in ("models", "baselines")]
        paths = [path for folder in folders for path in sorted(folder.glob("[!.]*")) if is_yaml_name(path)]
        paths = [*{path.parts[-2:]: path for path in paths}.values(), *extra]
        for path in dict.fromkeys(path.resolve() for path in paths):
            try:
                self._add(path)
            except UserError as error:
                self._faults[path.stem.casefold()] = str(error)
            except OSError as error:
                self._faults[path.stem.casefold()] = f"{path}: {error.strerror}"

    def _add(self, path: Path) -> None:
        content, name = _parse_card(path.read_bytes(), path), path.stem.casefold()
        variants = content.get("variants") or {}
        if not isinstance(variants, dict) or not all(isinstance(value, dict) for value in variants.values()):
            raise UserError(f"{path}: 'variants' must map each name to the keys that it changes")
        entries = {name: {key: value for key, value in content.items() if key != "variants"}}
        entries |= {f"{name}-{key}".casefold(): {"extends": name} | value for key, value in variants.items()}
        for key, entry in entries.items():
            if key in self._entries:
                self._faults[key] = f"{path} and {self._entries[key][0]} both define the method '{key}'"
            self._entries[key] = path, entry

    @property
    def names(self) -> list[str]:
        return list(self._entries | self._faults)

    def card(self, name: str, overrides: Overrides | None = None) -> Card:
        content: dict[str, Any] = {}
        for key, path, entry in reversed(list(self._lineage(name))):
            # Released files belong to the method that they were released for.
            inherited = {field: value for field, value in content.items() if field not in _NOT_INHERITED}
            own = {"title": key if entry.get("extends") else path.stem} | entry
            content = merged(merged(inherited, own), (overrides or {}).get(key, {}))
        content.pop("extends", None)
        source = f"{path} with its overrides" if overrides else path
        return validated(Card, content | {"name": name.casefold(), "folder": path.parent}, source)

    def overrides_iterations(self, name: str, overrides: Overrides) -> bool:
        """Whether the length of the recipe comes from an override, rather than from a card."""
        for key, _, entry in self._lineage(name):
            for content, is_override in ((overrides.get(key, {}), True), (entry, False)):
                if isinstance(recipe := content.get("recipe"), Mapping) and "iterations" in recipe:
                    return is_override
        return False

    def _lineage(self, name: str) -> Iterator[tuple[str, Path, dict[str, Any]]]:
        """The card, then the one that it extends, and so on."""
        seen: set[str] = set()
        while name or not seen:
            path, entry = self._entry(key := name.casefold())
            if key in seen:
                raise UserError(f"{path}: '{key}' extends itself")
            seen.add(key)
            yield key, path, entry
            name = str(entry.get("extends") or "")

    def _entry(self, name: str) -> tuple[Path, dict[str, Any]]:
        for broken, fault in self._faults.items():
            if name == broken or (name not in self._entries and name.startswith(f"{broken}-")):  # or its variant
                raise UserError(fault)
        if name not in self._entries:
            raise unknown_name("method", name, self.names)
        return self._entries[name]


@cache
def _parse_card(text: bytes, path: Path) -> dict[str, Any]:
    content = parse_yaml(text, path)
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold 'key: value' lines")
    return content


def library_with(method: str) -> tuple[CardLibrary, str]:
    """`method` is a name in any case, or the path of a card. Returns a library that has it, and its name there."""
    if is_yaml_name(path := Path(method)):
        return CardLibrary((path,)), path.stem.casefold()
    return CardLibrary(), method.casefold()


def load_card(method: str, changes: Mapping[str, Any] | None = None, overrides: Overrides | None = None) -> Card:
    """`changes` apply to it after the `overrides`."""
    library, name = library_with(method)
    return library.card(name, merged(overrides or {}, {name: changes} if changes else {}))

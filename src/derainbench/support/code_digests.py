"""Digests of source code. They cover definitions, wherever those stand, so moving one changes nothing."""

import ast
import copy
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from derainbench.support.digests import digest
from derainbench.support.source_code import Module, Statement, read_module, source_file

_PACKAGE = "derainbench"


def name_of(definition: Callable[..., object]) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def code_digest(
    *roots: str, excluding: Collection[str] = (), network: str | None = None, arguments: Collection[str] = ()
) -> str:
    """Covers each root, a module or a definition by its full name, and the definitions that those use in turn.

    `support` and the parts of this package in `excluding` are left out, and so are libraries. A `network` adds its
    whole module, and those that it imports from the user's own code, less the defaults that `arguments` replace.
    """
    walk = _Walk([f"{_PACKAGE}.{part}" for part in ("support", *excluding)], network, arguments)
    for root in [*roots, network.rpartition(".")[0]] if network else roots:
        walk.cover(root)
    return digest(sorted(walk.digests))


class _Walk:
    def __init__(self, excluded: list[str], network: str | None, arguments: Collection[str]) -> None:
        self._excluded, self._network, self._arguments = excluded, network or _PACKAGE, arguments
        self._modules: dict[str, Module | None] = {}
        self._seen: set[str] = set()
        self.digests: set[str] = set()

    def cover(self, full_name: str) -> None:
        if full_name in self._seen or any(f"{full_name}.".startswith(f"{name}.") for name in self._excluded):
            return
        self._seen.add(full_name)
        parts = full_name.split(".")
        for length in range(len(parts), 0, -1):
            if module := self._module(name := ".".join(parts[:length])):
                # A user's module may register or patch things as it loads, so all of it counts.
                if length < len(parts) and parts[0] != _PACKAGE:
                    self.cover(name)
                elif length < len(parts):
                    self._cover_name(name, module, module.imports, ".".join(parts[length:]))
                else:
                    self._cover_statements(name, module, module.statements)
                    for imported in module.imports.values() if parts[0] != _PACKAGE else ():
                        if self._is_followed(imported):
                            self.cover(imported.removesuffix(".*"))
                return

    def _module(self, name: str) -> Module | None:
        if name not in self._modules:
            self._modules[name] = read_module(name)
        return self._modules[name]

    def _cover_statements(self, name: str, module: Module, statements: list[Statement]) -> None:
        digests = [self._as_used(name, statement).digest for statement in statements]
        self.digests.update(digests if name.startswith(f"{_PACKAGE}.") else [digest(digests)])
        for statement in statements:
            imports = module.imports | statement.imports
            for used in statement.uses:
                self._cover_name(name, module, imports, used)

    def _cover_name(self, name: str, module: Module, imports: dict[str, str], used: str) -> None:
        head = used.partition(".")[0]
        if head in module.definitions and name.startswith(f"{_PACKAGE}.") and f"{name}:{head}" not in self._seen:
            self._seen.add(f"{name}:{head}")
            self._cover_statements(name, module, module.definitions[head])
        for local in filter(imports.__contains__, _prefixes(used)):
            if self._is_followed(imports[local]):
                self.cover(imports[local] + used.removeprefix(local))
            # `import relu as activation` must differ from `import gelu as activation`.
            is_ours = imports[local].startswith(f"{_PACKAGE}.")
            self.digests.add(f"{local}={imports[local].rpartition('.')[2] if is_ours else imports[local]}")

    def _is_followed(self, full_name: str) -> bool:
        package = full_name.partition(".")[0]
        if package in (_PACKAGE, self._network.partition(".")[0]):
            return True
        beside = Path(f"{package}.py").exists() or Path(package).is_dir()
        source = source_file(package) if beside else None
        return beside and (source is None or Path.cwd() in source.absolute().parents[:2])

    def _as_used(self, name: str, statement: Statement) -> Statement:
        if not isinstance(statement.tree, ast.ClassDef) or f"{name}.{statement.tree.name}" != self._network:
            return statement
        tree = copy.deepcopy(statement.tree)
        for method in tree.body:
            if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                given, defaults = method.args.args, method.args.defaults
                for index, argument in enumerate(given[len(given) - len(defaults) :]):
                    if argument.arg in self._arguments:
                        defaults[index] = ast.Constant(...)
        return Statement(tree, statement.imports)


def _prefixes(dotted: str) -> Iterator[str]:
    parts = dotted.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts) + 1))

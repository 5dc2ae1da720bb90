"""Digests of source code. They cover definitions, wherever those stand, so moving one changes nothing."""

import ast
import copy
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path

from derainbench.support.digests import digest
from derainbench.support.source_code import Module, Statement, read_module, source_file

_PACKAGE = "derainbench"
_MESSAGE_CALL = re.compile(r"print|(warnings\.)?warn|_?(log|logger|logging)\b.*\.(debug|info|warning|error)", re.I)


def name_of(definition: Callable[..., object]) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def code_digest(
    *roots: str,
    excluding: Collection[str] = (),
    network: str | None = None,
    arguments: Collection[str] = (),
    chosen: Mapping[str, Collection[str]] | None = None,
) -> str:
    """Covers each root, a module or a definition by its full name, and the definitions that those use in turn.

    `support` and the parts of this package in `excluding` are left out, and so are libraries. A `network` is one more
    root, less the defaults that `arguments` replace; the user's own modules count whole, with those that they import.
    `chosen` names constants that are dict literals, each with the only keys whose entries count.
    """
    walk = _Walk([f"{_PACKAGE}.{part}" for part in ("support", *excluding)], network, arguments, chosen or {})
    for root in [*roots, network] if network else roots:
        walk.cover(root)
    return digest(sorted(walk.digests))


class _Walk:
    def __init__(
        self,
        excluded: list[str],
        network: str | None,
        arguments: Collection[str],
        chosen: Mapping[str, Collection[str]],
    ) -> None:
        self._excluded, self._arguments, self._chosen = excluded, arguments, chosen
        self._modules: dict[str, Module | None] = {}
        self._seen: set[str] = set()
        self._packages = {_PACKAGE, (network or _PACKAGE).partition(".")[0]}
        self._own_folders = {Path.cwd(), *_folders_of(network)}
        self._network = self._defining_name(network) if network else ""
        self.digests: set[str] = set()

    def cover(self, full_name: str) -> None:
        if full_name in self._seen or any(f"{full_name}.".startswith(f"{name}.") for name in self._excluded):
            return
        self._seen.add(full_name)
        name, module, inside = self._located(full_name)
        if module is None:
            return
        if inside and _is_ours(name):
            self._cover_name(name, module, module.imports, inside)
        elif inside:
            self.cover(name)  # A user's module may register or patch things as it loads, so all of it counts.
        else:
            self._cover_statements(name, module, module.statements)
            for imported in () if _is_ours(name) else module.imports.values():
                if self._is_followed(imported):
                    self.cover(imported.removesuffix(".*"))

    def _located(self, full_name: str) -> tuple[str, Module | None, str]:
        """The module's name, the module, and the rest of the full name."""
        for name in reversed(list(_prefixes(full_name))):
            if name not in self._modules:
                self._modules[name] = read_module(name)
            if module := self._modules[name]:
                return name, module, full_name[len(name) + 1 :]
        return full_name, None, ""

    def _defining_name(self, full_name: str) -> str:
        """A class that has moved is still imported under its old name."""
        passed = set()
        while full_name not in passed and self._is_followed(full_name):
            passed.add(full_name)
            _, module, inside = self._located(full_name)
            if module and inside not in module.definitions:
                full_name = module.imports.get(inside, full_name)
        return full_name

    def _cover_statements(self, name: str, module: Module, statements: list[Statement]) -> None:
        used = list(self._as_used(name, statements))
        digests = [statement.digest for statement in used]
        # The order of a user's statements may matter. A module of nothing but imports adds nothing.
        self.digests.update(digests if _is_ours(name) or not digests else [digest(digests)])
        for statement in used:
            imports = module.imports | statement.imports
            for dotted in statement.uses:
                self._cover_name(name, module, imports, dotted)

    def _cover_name(self, name: str, module: Module, imports: dict[str, str], used: str) -> None:
        head = used.partition(".")[0]
        if head in module.definitions and _is_ours(name) and f"{name}:{head}" not in self._seen:
            self._seen.add(f"{name}:{head}")
            self._cover_statements(name, module, module.definitions[head])
        for local in filter(imports.__contains__, _prefixes(used)):
            if self._is_followed(imports[local]):
                self.cover(imports[local] + used.removeprefix(local))
            # `import relu as activation` must differ from `import gelu as activation`.
            if (meaning := self._meaning(imports[local])) != local:
                self.digests.add(f"{local}={meaning}")

    def _meaning(self, imported: str) -> str:
        """What an import brings, with no path that a move would change."""
        if not self._is_followed(imported):
            return imported
        if _is_ours(imported):
            return imported.rpartition(".")[2]
        name, module, inside = self._located(imported)
        statements = self._as_used(name, module.statements if module else [])
        return digest(inside, [statement.digest for statement in statements])

    def _is_followed(self, full_name: str) -> bool:
        package = full_name.partition(".")[0]
        if package in self._packages:
            return True
        beside = [f for f in self._own_folders if (f / f"{package}.py").exists() or (f / package).is_dir()]
        source = source_file(package) if beside else None
        return bool(beside) and (source is None or any(f in source.absolute().parents[:2] for f in beside))

    def _as_used(self, name: str, statements: list[Statement]) -> Iterator[Statement]:
        for statement in statements:
            if (computing := _computing_part(statement.tree)) is None:
                continue
            tree = computing.tree
            if isinstance(tree, ast.ClassDef | ast.FunctionDef) and f"{name}.{tree.name}" == self._network:
                computing = Statement(_without_defaults(tree, self._arguments), {})
            elif _is_ours(name) and isinstance(tree, ast.Assign) and isinstance(tree.value, ast.Dict):
                keys = self._chosen.get(ast.unparse(tree.targets[0]))
                if keys is not None:
                    computing = Statement(ast.Assign(tree.targets, _entries(tree.value, keys), None), {})
            yield Statement(computing.tree, statement.imports) if statement.imports else computing


def _is_ours(full_name: str) -> bool:
    return full_name.partition(".")[0] == _PACKAGE


def _folders_of(network: str | None) -> Iterator[Path]:
    """Where the neighbours of a user's network lie. Those of an installed one are libraries."""
    if network and not _is_ours(network):
        module = network.rpartition(".")[0]
        if (source := source_file(module)) and not {"site-packages", "dist-packages"} & set(source.parts):
            depth = module.count(".") + (source.name == "__init__.py")
            yield source.absolute().parents[depth]


@cache
def _computing_part(tree: ast.stmt) -> Statement | None:
    rest = _Silencer().visit(copy.deepcopy(tree))
    return Statement(rest, {}) if rest else None


class _Silencer(ast.NodeTransformer):
    """Drops what cannot change a result: messages, checks that only refuse, bare annotations and a script's main."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_message = isinstance(node.value, ast.Call) and _MESSAGE_CALL.fullmatch(ast.unparse(node.value.func))
        return None if is_message else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        self.generic_visit(node)
        binds = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test))
        only_refuses = not binds and all(isinstance(statement, ast.Raise) for statement in node.body)
        is_main = ast.unparse(node.test) == "__name__ == '__main__'"
        return None if (only_refuses or is_main) and not node.orelse else node

    def visit_Assert(self, _: ast.Assert) -> None:
        return None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) and node.value.value is ... else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        has_fields = node.decorator_list or any(ast.unparse(base).endswith("NamedTuple") for base in node.bases)
        kept = (part if has_fields and isinstance(part, ast.Assign) else self.visit(part) for part in node.body)
        node.body = list(filter(None, kept))
        return node


def _without_defaults(tree: ast.ClassDef | ast.FunctionDef, arguments: Collection[str]) -> ast.stmt:
    tree = copy.deepcopy(tree)
    for function in [tree] if isinstance(tree, ast.FunctionDef) else tree.body:
        if isinstance(function, ast.FunctionDef) and function.name in ("__init__", tree.name):
            signature = function.args
            positional = signature.args[len(signature.args) - len(signature.defaults) :]
            for given, defaults in ((positional, signature.defaults), (signature.kwonlyargs, signature.kw_defaults)):
                for index, argument in enumerate(given):
                    if argument.arg in arguments:
                        defaults[index] = ast.Constant(...)
    return tree


def _entries(table: ast.Dict, keys: Collection[str]) -> ast.Dict:
    entries = {ast.literal_eval(key): value for key, value in zip(table.keys, table.values, strict=True) if key}
    kept = sorted(entries.keys() & keys)
    return ast.Dict([ast.Constant(key) for key in kept], [entries[key] for key in kept])


def _prefixes(dotted: str) -> Iterator[str]:
    parts = dotted.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts) + 1))

"""Reads Python source without importing it, as what it computes: no comments, annotations or error messages."""

import ast
import importlib.util
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from derainbench.support.digests import digest
from derainbench.support.errors import UserError
from derainbench.support.locations import PACKAGE


@dataclass(frozen=True)
class Statement:
    """One statement at the top of a module."""

    tree: ast.stmt  # without its imports
    imports: dict[str, str]  # those inside it: the full name behind each local one

    @cached_property
    def digest(self) -> str:
        return digest(_plain(self.tree))

    @cached_property
    def uses(self) -> set[str]:
        """Names with their attributes, such as `nn.functional.relu`."""
        return set(_dotted_names(self.tree))

    @property
    def defines(self) -> list[str]:
        if isinstance(self.tree, ast.FunctionDef | ast.ClassDef):
            return [self.tree.name]
        return [n.id for n in ast.walk(self.tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


@dataclass(frozen=True)
class Module:
    statements: list[Statement]
    imports: dict[str, str]

    @cached_property
    def definitions(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.defines:
                found.setdefault(name, []).append(statement)
        return found


def source_file(module: str) -> Path | None:
    """Found without importing anything, since importing a network means importing torch."""
    package, *inner = module.split(".")
    if package == "derainbench":
        base = PACKAGE
    elif spec := importlib.util.find_spec(package):
        base = Path(next(iter(spec.submodule_search_locations or []), spec.origin or package)).with_suffix("")
    else:
        base = Path(package)  # The working folder comes last, as it does when a network is built.
    base = base.joinpath(*inner)
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


def read_module(name: str) -> Module | None:
    if (path := source_file(name)) is None:
        return None
    try:
        return _parsed(path.read_bytes(), name if path.name == "__init__.py" else name.rpartition(".")[0])
    except (SyntaxError, ImportError) as error:
        raise UserError(f"{path} is not valid Python: {error}") from error


@cache
def _parsed(source: bytes, package: str) -> Module:
    statements, imports = [], dict[str, str]()
    for node in ast.parse(source).body:
        stripper = _Stripper(package)
        if (tree := stripper.visit(node)) is not None:
            statements.append(Statement(tree, stripper.imports))
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            imports |= stripper.imports
    return Module(statements, imports)


class _Stripper(ast.NodeTransformer):
    def __init__(self, package: str) -> None:
        self.package, self.imports = package, dict[str, str]()

    def visit_Import(self, node: ast.Import) -> None:
        self.imports |= {alias.asname or alias.name: alias.name for alias in node.names}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        origin = importlib.util.resolve_name("." * node.level + (node.module or ""), self.package)
        for alias in node.names:
            name = f"{origin}.{alias.name}"
            self.imports[name if alias.name == "*" else alias.asname or alias.name] = name

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test).endswith("TYPE_CHECKING") else self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)  # a docstring

    def visit_Raise(self, _: ast.Raise) -> ast.AST:
        return ast.Raise(None, None)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test, None)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg, None, None)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value or ast.Constant(...), None)


def _dotted_names(tree: ast.AST) -> list[str]:
    attributes, node = list[str](), tree
    while isinstance(node, ast.Attribute):
        attributes, node = [node.attr, *attributes], node.value
    if isinstance(node, ast.Name):
        return [".".join([node.id, *attributes])]
    return [name for child in ast.iter_child_nodes(node) for name in _dotted_names(child)]


def _plain(node: Any) -> Any:
    """A syntax tree without its empty fields, which are what differs between Python versions."""
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        return [type(node).__name__, fields]
    return [_plain(item) for item in node] if isinstance(node, list) else repr(node)

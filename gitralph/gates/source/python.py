"""The outline of a Python test file."""

import ast
import re
from collections.abc import Iterator

from gitralph.gates.source.lexer import tokenize
from gitralph.gates.source.tokens import Tokens, words
from gitralph.gates.source.units import CHECKER, REST, RUNS_AROUND_TESTS, Outline, Unit

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def outline(module: ast.Module) -> Outline:
    file = Outline()
    _TakeImports(file.imports).visit(module)
    _add_units(file, module.body, "")
    return file


class _TakeImports(ast.NodeTransformer):
    def __init__(self, imports: set[tuple[str, str]]) -> None:
        self._imports = imports

    def visit_Import(self, node: ast.Import) -> ast.AST:
        self._imports |= {(alias.asname or alias.name.partition(".")[0], alias.name) for alias in node.names}
        return ast.Pass()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        source = "." * node.level + (node.module or "")
        self._imports |= {(alias.asname or alias.name, f"{source}:{alias.name}") for alias in node.names}
        return ast.Pass()


def _tokens(*nodes: ast.AST) -> Tokens:
    tokens = tokenize(".py", "\n".join(map(ast.unparse, nodes)))
    return tuple(token for token in tokens if token != "pass")


def _add_units(file: Outline, body: list[ast.stmt], prefix: str) -> None:
    imported = file.imported
    for node in body:
        if isinstance(node, ast.ClassDef):
            header = _tokens(*node.decorator_list, *node.bases)
            file.units[prefix + node.name] = Unit(node.name, header, inert=True)
            _add_units(file, node.body, f"{prefix}{node.name}.")
            continue
        checks = tuple(map(_tokens, _checks(node)))
        inert = not any(_patches(inner, imported) for inner in ast.walk(node))
        if isinstance(node, _Function):
            unit = file.units[prefix + node.name] = _function(node, checks, inert)
            if not unit.is_test:
                file.definitions += [Unit(name, unit.tokens) for name in _attributes_set(node)]
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            steers = re.match("pytest|__|collect_", target.id) or "patch" in ast.unparse(node)
            unit = Unit(target.id, _tokens(node.value), checks, inert=inert and not steers)
            file.units[prefix + target.id] = unit
        elif tokens := _tokens(node):
            file.units[prefix + " ".join(tokens)] = Unit(REST, tokens, checks)
            file.definitions += [Unit(name, tokens) for name in _variables_set(node)]


def _function(node: _Function, checks: tuple[Tokens, ...], inert: bool) -> Unit:
    tokens = _tokens(*node.decorator_list, node.args, *node.body)
    inert = inert and "autouse" not in tokens and not RUNS_AROUND_TESTS.match(node.name)
    decorators = words(" ".join(map(ast.unparse, node.decorator_list)))
    is_test = node.name.startswith("test") and "fixture" not in decorators
    arguments = node.args.args if is_test or "fixture" in decorators else []
    fixtures = tuple(one.arg for one in arguments if one.arg not in {"self", *decorators})
    return Unit(node.name, tokens, checks, is_test, inert, fixtures)


def _variables_set(node: ast.AST) -> list[str]:
    return [one.id for one in ast.walk(node) if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)]


def _attributes_set(node: ast.AST) -> list[str]:
    attributes = (one for one in ast.walk(node) if isinstance(one, ast.Attribute))
    return [
        one.attr
        for one in attributes
        if isinstance(one.ctx, ast.Store) and ast.unparse(one.value) in ("self", "cls")
    ]


def _checks(node: ast.AST) -> Iterator[ast.AST]:
    """A check that cannot fail for its form alone is given as `True`."""
    match node:
        case ast.Assert(test=ast.Tuple()):
            yield ast.Constant(True)
        case ast.Assert():
            yield node.test
        case ast.If() if any(isinstance(inner, ast.Raise) for inner in node.body):
            yield node.test
        case ast.Try() if any(map(_swallows_checks, node.handlers)):
            yield ast.Constant(True)
            for part in (*node.handlers, *node.orelse, *node.finalbody):
                yield from _checks(part)
        case ast.With() if any(_checks(node.items[0])):
            yield node
        case ast.Call() if CHECKER.fullmatch(ast.unparse(node.func).rpartition(".")[2]):
            yield node
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _checks(child)
                if isinstance(child, ast.Return) and isinstance(node, _Function):
                    break


def _swallows_checks(handler: ast.ExceptHandler) -> bool:
    if handler.type and not re.search(r"\b(AssertionError|(Base)?Exception)\b", ast.unparse(handler.type)):
        return False
    return not any(isinstance(node, ast.Raise) for node in ast.walk(handler)) and not any(_checks(handler))


def _patches(node: ast.AST, imported: set[str]) -> bool:
    """Whether this changes an imported module for the rest of the run."""
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return re.split(r"\W", ast.unparse(node))[0] in imported
    return isinstance(node, ast.Name) and node.id in ("setattr", "exec", "globals")

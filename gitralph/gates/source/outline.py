"""A test file as units (tests, helpers and the rest), each with the checks that it makes."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitralph.gates.source.tokens import Tokens, closing, end_of_item, names, parse_python, tokenize

REST = "(top level)"
_CHECKER = re.compile(r"_?(assert|expect|require$|check|verify|raises$|warns$|fail$)\w*", re.IGNORECASE)
_BARE_ASSERTION = re.compile(r"(not)?(deep)?(strict|loose)?equals?|ok|throws|rejects", re.IGNORECASE)
ASSERTION = re.compile(
    rf"{_BARE_ASSERTION.pattern}|is|not|true|false|truthy|falsy|notOk|(strict|not)?same|match|like|regex"
    r"|throwsAsync|doesNotThrow|eql|pass",
    re.IGNORECASE,
)
_CONTEXTS = frozenset({"t", "st", "tt", "tap"})
_CHECK_LINE = re.compile(r"assert|expect|check|should|require|verify", re.IGNORECASE)
_RUNS_AROUND_TESTS = re.compile(r"(set_?up|tear_?down|pytest|load_tests|TestMain$|init$)", re.IGNORECASE)
_BRACED = re.compile(r"\.([cm]?[jt]sx?|go|rs)$")
_LINE_BASED = re.compile(r"\.(sh|bash|bats)$|(^|/)[^./]*$")
_SCAFFOLDING = frozenset("(){},=>")


@dataclass(frozen=True)
class Unit:
    """`tokens` leave out a test's name, so that it is known again under another.

    Adding an `inert` unit cannot change the result of any test that does not name it.
    """

    name: str
    tokens: Tokens
    checks: tuple[Tokens, ...] = ()
    is_test: bool = False
    inert: bool = False


@dataclass
class Outline:
    """`imports` holds each imported name with its module. With `by_line`, the one unit is the whole file."""

    units: dict[str, Unit] = field(default_factory=dict)
    imports: set[tuple[str, str]] = field(default_factory=set)
    by_line: bool = False


def is_shell_like(path: str) -> bool:
    return bool(_LINE_BASED.search(path))


def outline(path: str, text: str) -> Outline:
    if not text.strip():
        return Outline()
    if path.endswith(".py") and (module := parse_python(text)):
        return _python(module)
    if _BRACED.search(path):
        return _braced(path, tokenize(path, text))
    lines = [line for line in text.splitlines() if is_shell_like(path) or _CHECK_LINE.search(line)]
    checks = tuple(filter(None, (tokenize(path, line) for line in lines)))
    return Outline({REST: Unit(REST, tokenize(path, text), checks, is_test=True)}, by_line=True)


def _python(module: ast.Module) -> Outline:
    found = Outline()

    class TakeImports(ast.NodeTransformer):
        def visit_Import(self, node: ast.Import) -> ast.AST:
            found.imports |= {
                (alias.asname or alias.name.partition(".")[0], alias.name) for alias in node.names
            }
            return ast.Pass()

        def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
            source = "." * node.level + (node.module or "")
            found.imports |= {(alias.asname or alias.name, f"{source}:{alias.name}") for alias in node.names}
            return ast.Pass()

    body = TakeImports().visit(module).body
    found.units = dict(_python_units(body, "", {name for name, _ in found.imports}))
    return found


def _python_tokens(*nodes: ast.AST) -> Tokens:
    tokens = tokenize(".py", "\n".join(map(ast.unparse, nodes)))
    return tuple(token for token in tokens if token != "pass")


def _python_units(body: list[ast.stmt], prefix: str, imported: set[str]) -> Iterator[tuple[str, Unit]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            header = _python_tokens(*node.decorator_list, *node.bases)
            yield prefix + node.name, Unit(node.name, header, inert=True)
            yield from _python_units(node.body, f"{prefix}{node.name}.", imported)
            continue
        checks = tuple(_python_tokens(check) for check in _python_checks(node))
        inert = not any(_patches(inner, imported) for inner in ast.walk(node))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            tokens = _python_tokens(*node.decorator_list, node.args, *node.body)
            inert = inert and "autouse" not in tokens and not _RUNS_AROUND_TESTS.match(node.name)
            yield prefix + node.name, Unit(node.name, tokens, checks, node.name.startswith("test"), inert)
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            inert = (
                inert and not re.match("pytest|__|collect_", target.id) and "patch" not in ast.unparse(node)
            )
            yield prefix + target.id, Unit(target.id, _python_tokens(node.value), checks, inert=inert)
        elif tokens := _python_tokens(node):
            yield prefix + " ".join(tokens), Unit(REST, tokens, checks)


def _python_checks(node: ast.AST) -> Iterator[ast.AST]:
    raises = isinstance(node, ast.If) and any(isinstance(inner, ast.Raise) for inner in node.body)
    expects = isinstance(node, ast.With) and any(_python_checks(node.items[0]))
    callee = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
    if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple):
        yield ast.Constant(True)
    elif isinstance(node, ast.Try) and any(map(_swallows_checks, node.handlers)):
        yield ast.Constant(True)
        for child in (*node.handlers, *node.orelse, *node.finalbody):
            yield from _python_checks(child)
    elif isinstance(node, ast.Assert) or (isinstance(node, ast.If) and raises):
        yield node.test
    elif expects or _CHECKER.fullmatch(callee):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _python_checks(child)
            if isinstance(child, ast.Return) and isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                break


def _swallows_checks(handler: ast.ExceptHandler) -> bool:
    catches = not handler.type or re.search(
        r"\b(AssertionError|(Base)?Exception)\b", ast.unparse(handler.type)
    )
    objects = any(isinstance(node, ast.Raise) for node in ast.walk(handler)) or any(_python_checks(handler))
    return bool(catches) and not objects


def _patches(node: ast.AST, imported: set[str]) -> bool:
    """Whether this changes an imported module for the rest of the run."""
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return re.split(r"\W", ast.unparse(node))[0] in imported
    return isinstance(node, ast.Name) and node.id in ("setattr", "exec", "globals")


def _braced(path: str, tokens: Tokens) -> Outline:
    found, rest, index = Outline(), list[str](), 0
    read_unit = _function if path.endswith((".go", ".rs")) else _javascript_test
    while index < len(tokens):
        if end := _read_import(tokens, index, found.imports):
            index = end
        elif read := read_unit(tokens, index):
            unit, index = read
            key = unit.name
            while key in found.units:
                key += "'"
            found.units[key] = unit
        elif tokens[index : index + 2] == ("describe", "("):
            index += 3
        elif tokens[index : index + 8] == ("#", "[", "cfg", "(", "test", ")", "]", "mod"):
            index += 9
        else:
            rest.append(tokens[index])
            index += 1
    if kept := tuple(token for token in rest if token not in _SCAFFOLDING):
        found.units[REST] = Unit(REST, kept, _braced_checks(tuple(rest)))
    return found


def _read_import(tokens: Tokens, start: int, imports: set[tuple[str, str]]) -> int | None:
    """Note the import that starts here, if one does, and return where it ends."""
    word, following = tokens[start], tokens[start + 1 : start + 2]
    if word == "package" and start == 0:
        return 2
    if word == "use" and following and following[0] != "(":
        end = start + 2
        while tokens[end : end + 2] == (":", ":"):
            end = closing(tokens, end + 2)
        path = "".join(tokens[start + 1 : end]).partition("{")[0]
        imports |= {(name, path) for name in tokens[start + 1 : end] if name.isidentifier() or name == "*"}
        return end
    if word == "import" and following == ("(",) and tokens[0] == "package":
        end = closing(tokens, start + 1)
        imports |= {(token, token) for token in tokens[start + 2 : end - 1]}
        return end
    if word == "import" and following not in (("(",), (".",)):
        source = next((index for index in range(start, len(tokens)) if tokens[index][0] == '"'), start)
        end = source + 1
    elif word in ("const", "var") and tokens[(sign := closing(tokens, start + 1)) : sign + 2] == (
        "=",
        "require",
    ):
        source, end = min(sign + 3, len(tokens) - 1), closing(tokens, sign + 2)
    else:
        return None
    bound = names(tokens[start + 1 : source]) - {"from", "as", "type", "require"}
    imports |= {(name, tokens[source].strip('"')) for name in bound or {tokens[source]}}
    return end


def _javascript_test(tokens: Tokens, start: int) -> tuple[Unit, int] | None:
    if tokens[start] not in ("it", "test", "xit", "xtest", "fit") or tokens[start - 1 : start] == (".",):
        return None
    index = start + 1
    while index + 1 < len(tokens):
        if tokens[index] == "(" and tokens[index + 1][0] == '"':
            end = closing(tokens, index)
            body = (*tokens[start:index], *tokens[index + 2 : end])
            return Unit(tokens[index + 1][1:-1], body, _braced_checks(body), True, "mock" not in body), end
        if tokens[index] not in (".", "(") and tokens[index][0] != '"':
            break
        index = index + 2 if tokens[index] == "." else closing(tokens, index)
    return None


def _function(tokens: Tokens, start: int) -> tuple[Unit, int] | None:
    """A Go or Rust function, with its attributes."""
    index = start
    while tokens[index : index + 2] == ("#", "["):
        index = closing(tokens, index + 1)
    index += tokens[index : index + 1] in (("async",), ("pub",))
    if (
        index + 1 >= len(tokens)
        or tokens[index] not in ("fn", "func")
        or not tokens[index + 1].isidentifier()
    ):
        return None
    name, end = tokens[index + 1], end_of_item(tokens, index)
    body = (*tokens[start:index], *tokens[index + 2 : end])
    inert = not _RUNS_AROUND_TESTS.match(name)
    is_test = any("test" in token for token in tokens[start:index]) or name.startswith(
        ("Test", "Example", "Fuzz")
    )
    return Unit(name, body, _braced_checks(body), is_test and inert, inert), end


def _braced_checks(tokens: Tokens) -> tuple[Tokens, ...]:
    checks, index = list[Tokens](), 0
    while index < len(tokens):
        end = index + 1
        if tokens[index : index + 2] == ("try", "{"):
            handler = closing(tokens, end)
            caught = tokens[handler : end_of_item(tokens, handler)]
            if caught[:1] == ("catch",) and "throw" not in caught and not _braced_checks(caught):
                checks += [("true",)] * bool(_braced_checks(tokens[end:handler]))
                end = handler
        elif tokens[index] == "if":
            block = end_of_item(tokens, index)
            if names(tokens[index:block]) & {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "panic", "throw"}:
                while end < block and tokens[end] != "{":
                    end = closing(tokens, end)
                checks.append(tokens[index:end])
        elif _CHECKER.fullmatch(tokens[index]) and tokens[end : end + 1] in (("(",), ("!",), (".",)):
            end = _end_of_chain(tokens, end)
            checks.append(tokens[index:end])
        elif tokens[index].isidentifier() and tokens[index - 1 : index] != (".",):
            chain = tokens[index : _end_of_chain(tokens, end)]
            if check := _as_assert(chain):
                checks.append(check)
                end = index + len(chain)
        index = end
    return tuple(checks)


def _end_of_chain(tokens: Tokens, index: int) -> int:
    while index < len(tokens) and tokens[index] in ("(", "!", "."):
        index = index + 2 if tokens[index] == "." else closing(tokens, index)
    return index


def _as_assert(chain: Tokens) -> Tokens:
    """A check in the style of tape, AVA, `should` or a function from node:assert, spelled as `assert`."""
    if (
        chain[1:2] == (".",)
        and chain[3:4] == ("(",)
        and chain[0] in _CONTEXTS
        and ASSERTION.fullmatch(chain[2])
    ):
        return ("assert", *chain[1:])
    if chain[1:2] == ("(",) and _BARE_ASSERTION.fullmatch(chain[0]):
        return ("assert", ".", *chain)
    index = 1
    while index < len(chain):
        if chain[index : index + 2] == (".", "should"):
            return ("expect", "(", *chain[:index], ")", *chain[index + 2 :])
        index = closing(chain, index)
    return ()

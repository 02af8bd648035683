"""Source text as tokens, so that comments, layout and the style of quotes do not count as changes."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence

Tokens = tuple[str, ...]

_DOUBLE = r'"(?:\\.|[^"\\\n])*"'
_SINGLE = r"'(?:\\.|[^'\\\n])*'"
_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_REST = r"\w+|\S"
_HASH_STYLE = re.compile(rf"(?<!\S)#[^\n]*|({_DOUBLE}|{_SINGLE}|{_REST})")
_C_STYLE = re.compile(rf"{_SLASHES}|({_DOUBLE}|{_SINGLE}|`(?:\\.|[^`\\])*`|{_REST})")
# In Rust a lone quote starts a lifetime, and strings span lines.
_RUST = re.compile(rf"""{_SLASHES}|(r#"[\s\S]*?"#|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|{_REST})""")
_C_LIKE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|go|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|php|dart|zig)$")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


def scan(path: str, text: str) -> Iterator[re.Match[str]]:
    pattern = _RUST if path.endswith(".rs") else _C_STYLE if _C_LIKE.search(path) else _HASH_STYLE
    return (match for match in pattern.finditer(text) if match[1])


def tokenize(path: str, text: str) -> Tokens:
    tokens: list[str] = []
    for match in scan(path, text):
        token = match[1]
        if token in _CLOSING and tokens[-1:] == [","]:
            tokens.pop()
        if token.startswith(('"$(', '"$$(')):
            tokens += tokenize(path, token[1:-1])  # a shell runs this string
        elif token != ";":
            tokens.append(f'"{token[1:-1]}"' if len(token) > 1 and token[0] in "'`" else token)
    return tuple(tokens)


def parse_python(text: str) -> ast.Module | None:
    """The syntax tree without docstrings, or None for what this Python cannot read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    for node in ast.walk(module):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return module


def meaning(path: str, text: str) -> object:
    """Equal for two versions of a file that differ only in comments, docstrings and layout."""
    module = parse_python(text) if path.endswith(".py") else None
    return (ast.dump(module) if module.body else ()) if module else tokenize(path, text)


def closing(tokens: Sequence[str], start: int) -> int:
    """The index just after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in _OPENING) - (tokens[index] in _CLOSING)
        if depth <= 0:
            return index + 1
    return len(tokens)


def end_of_item(tokens: Sequence[str], start: int) -> int:
    """The index just after the next `{...}` block or `;` outside other brackets."""
    index = start
    while index < len(tokens):
        token, index = tokens[index], closing(tokens, index)
        if token in ("{", ";"):
            break
    return index


def names(tokens: Iterable[str]) -> set[str]:
    return {token for token in tokens if token.isidentifier()}


def insertions(old: Tokens, new: Tokens) -> list[str] | None:
    """What was inserted into `old` to make `new`; None if anything was removed."""
    position, inserted = 0, []
    for token in new:
        if position < len(old) and token == old[position]:
            position += 1
        else:
            inserted.append(token)
    return inserted if position == len(old) else None


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))

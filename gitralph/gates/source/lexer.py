"""Any file as tokens, so that comments, layout and the style of quotes do not count as changes."""

import ast
import re
import warnings
from collections.abc import Iterator

from gitralph.gates.source.syntax import Syntax, language_of
from gitralph.gates.source.tokens import Tokens, without_layout

# Files for which there is no grammar are only ever compared, and these patterns are enough for that.
_TOKEN = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S"""
_HASH_STYLE = re.compile(rf"(?<!\S)#[^\n]*|({_TOKEN})")
_C_STYLE = re.compile(rf"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|(`(?:\\.|[^`\\])*`|{_TOKEN})")
_C_LIKE = re.compile(r"\.(vue|svelte|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|php|dart|zig)$")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def tokenize(path: str, text: str) -> Tokens:
    if language_of(path):
        return Syntax(path, text).between(0)
    return without_layout(_scan(_C_STYLE if _C_LIKE.search(path) else _HASH_STYLE, text))


def tokenize_lines(path: str, text: str) -> list[Tokens]:
    if language_of(path):
        return list(Syntax(path, text).lines())
    return [tokenize(path, line) for line in text.splitlines()]


def _scan(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for token in filter(None, pattern.findall(text)):
        if token.startswith(('"$(', '"$$(')):
            yield from _scan(pattern, token[1:-1])  # a shell runs this string
        elif len(token) > 1 and token[0] in "'`":
            yield f'"{token[1:-1]}"'
        else:
            yield token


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


def meaning(path: str, text: str) -> Tokens:
    """Equal for two versions of a file that differ only in comments, docstrings and layout."""
    if path.endswith(".py") and (module := parse_python(text)):
        return tuple(map(ast.dump, module.body))
    return tokenize(path, text)

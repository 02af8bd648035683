"""Reading a test file in whatever language it is."""

import re

from gitralph.gates.source import go, javascript, python, rust
from gitralph.gates.source.lexer import parse_python, tokenize
from gitralph.gates.source.syntax import Syntax, language_of
from gitralph.gates.source.units import REST, Outline, Unit

_CHECK_LINE = re.compile(r"assert|expect|check|should|require|verify", re.IGNORECASE)
_SHELL_LIKE = re.compile(r"\.(sh|bash|bats)$|(^|/)[^./]*$")


def is_shell_like(path: str) -> bool:
    return bool(_SHELL_LIKE.search(path))


def outline(path: str, text: str) -> Outline:
    if not text.strip():
        return Outline()
    if path.endswith(".py") and (module := parse_python(text)):
        return python.outline(module)
    match language_of(path):
        case "go":
            return go.outline(Syntax(path, text))
        case "rust":
            return rust.outline(Syntax(path, text))
        case "javascript" | "typescript" | "tsx":
            return javascript.outline(Syntax(path, text))
    return _by_line(path, text)


def _by_line(path: str, text: str) -> Outline:
    lines = [line for line in text.splitlines() if is_shell_like(path) or _CHECK_LINE.search(line)]
    checks = tuple(filter(None, (tokenize(path, line) for line in lines)))
    return Outline({REST: Unit(REST, tokenize(path, text), checks, is_test=True)}, by_line=True)

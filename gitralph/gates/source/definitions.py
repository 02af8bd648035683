"""Which functions, classes and constants of a source file a change has touched."""

import re
import textwrap
from collections import defaultdict

from gitralph.gates.source.lexer import meaning

_OPENS = re.compile(
    r"(?:(?:export|default|declare|abstract|pub(?:\(\w+\))?|async|static|public|\s) ?)*+"
    r"(?:def|class|function\*?|fn|func(?: \([^)]*\))?|struct|enum|type|trait|interface) +(\w+)"
    r"|(?:(?:export|pub|const|let|var|static) )*(?:(?:module\.)?exports\.)?(\w+) *[:=]"
    r"|\s+(?:(?:async|static|public|get) )*(?!(?:if|for|while|switch|catch)\b)(\w+)\(.*\{\s*$"
)


def changed_definitions(path: str, old: str, new: str) -> set[str]:
    """The names that are new, or whose code differs in more than comments and layout."""
    before, after = _blocks(old), _blocks(new)
    return {
        name
        for name, text in after.items()
        if text != before[name] and meaning(path, text) != meaning(path, before[name])
    }


def _blocks(text: str) -> defaultdict[str, str]:
    """Each definition with the lines that are indented under it, which serves for any language."""
    lines = [line for line in text.splitlines() if line.strip()]
    found = defaultdict[str, str](str)
    for start, line in enumerate(lines):
        if opening := _OPENS.match(line):
            end = start + 1
            while end < len(lines) and _depth(lines[end]) > _depth(line):
                end += 1
            found["".join(opening.groups(""))] += textwrap.dedent("\n".join(lines[start:end])) + "\n"
    return found


def _depth(line: str) -> float:
    """A bracket that closes a signature or a body belongs to what it closes."""
    code = line.lstrip()
    return len(line) - len(code) + 0.5 * code.startswith((")", "]", "}"))

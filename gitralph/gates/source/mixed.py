"""Files that hold both code and tests: Rust modules, Vitest's in-source tests and Makefiles."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from gitralph.gates.source import javascript, rust
from gitralph.gates.source.syntax import Span, Syntax, language_of

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=).*\n?(?:(?:\t.*|#.*)?\n|\t.*)*", re.MULTILINE)
_MAY_HOLD_TESTS = re.compile(r"#\[(cfg\(test\)|test)\]|import\.meta\.vitest")


def make_rules(text: str, targets: Collection[str]) -> list[re.Match[str]]:
    """The rules for these targets, and for what they depend on that is named like a test."""
    rules = list(_RULE.finditer(text))
    wanted = set(targets)
    while True:
        found = [rule for rule in rules if wanted.intersection(rule[1].split())]
        words = {word for rule in found for word in rule[0].partition("\n")[0].replace(":", " ").split()}
        more = {word for word in words if re.fullmatch(r"[\w-]*(test|check|lint)[\w-]*", word)} - wanted
        if not more:
            return found
        wanted |= more


def split(path: str, text: str, targets: Collection[str]) -> tuple[str, str]:
    """The code and the tests of one file. Joined in that order, they make a working file.

    `targets` is for a Makefile: those that a gate makes.
    """
    if targets:
        pieces = [
            text[start:end] for start, end in _cuts([rule.span() for rule in make_rules(text, targets)])
        ]
    elif language_of(path) and _MAY_HOLD_TESTS.search(text):
        syntax = Syntax(path, text)
        spans = (
            rust.spans_of_tests(syntax) if syntax.language == "rust" else javascript.spans_of_tests(syntax)
        )
        pieces = [syntax.data[start:end].decode() for start, end in _cuts(spans)]
    else:
        return text, ""
    return "".join(pieces[::2]), "\n".join(pieces[1::2])


def _cuts(spans: list[Span]) -> Iterable[tuple[int | None, int | None]]:
    """The slices before, of, between and after the spans."""
    return pairwise([None, *(edge for span in spans for edge in span), None])

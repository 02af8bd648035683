"""Files that hold both code and tests: Rust modules, Vitest's in-source tests and Makefiles."""

import re
from collections.abc import Collection
from itertools import pairwise

from gitralph.gates.source.tokens import end_of_item, scan

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=).*\n?(?:(?:\t.*|#.*)?\n|\t.*)*", re.MULTILINE)
_TEST_STARTS = ("# [ cfg ( test ) ]", "# [ test ]", "if ( import . meta . vitest )")
_MAY_HOLD_TESTS = re.compile(r"\.(rs|[cm]?[jt]sx?)$")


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
    """The code and the tests of one file. Joined in that order, they make a working file."""
    if path in MAKEFILES:
        spans = [rule.span() for rule in make_rules(text, targets)]
    elif _MAY_HOLD_TESTS.search(path) and re.search(r"#\[(cfg\(test\)|test)\]|import\.meta\.vitest", text):
        spans = _test_items(path, text)
    else:
        return text, ""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    return "".join(pieces[::2]), "\n".join(pieces[1::2])


def _test_items(path: str, text: str) -> list[tuple[int, int]]:
    matches = list(scan(path, text))
    tokens = [match[1] for match in matches]
    spans, index, depth = [], 0, 0
    while index < len(tokens):
        if depth == 0 and " ".join(tokens[index : index + 8]).startswith(_TEST_STARTS):
            end = end_of_item(tokens, index)
            spans.append((matches[index].start(), matches[end - 1].end()))
            index = end
        else:
            depth += (tokens[index] == "{") - (tokens[index] == "}")
            index += 1
    return spans

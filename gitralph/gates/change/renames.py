"""Recognising tests that merely follow code that was renamed or moved."""

import builtins
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

from gitralph.gates.change.diff import Diff
from gitralph.gates.project.paths import is_code
from gitralph.gates.source.lexer import tokenize, tokenize_lines
from gitralph.gates.source.outline import is_shell_like
from gitralph.gates.source.tokens import Tokens, is_string, words
from gitralph.gates.source.units import Unit

_NOT_THE_PROJECTS = frozenset(
    {*dir(builtins), "true", "false", "null", "nil", "undefined", "not", "is", "in"}
)
_DOTTED = re.compile(r'"[\w./-]*[./][\w./-]*"')
DEFINITION = re.compile(r"\b(?:def|class|function|fn|func|struct|export const) +(\w+)")
_TEST_NAME = re.compile(r"""\btest_\w+|\bTest\w+|\b((?:it|test|describe)\()(["'`])(?:\\.|[^\\\n])*?\2""")
_MOST_CANDIDATES = 20


def _names_in(path: str, text: str) -> Counter[str]:
    if not text:
        return Counter()
    if is_shell_like(path) or not is_code(path):  # here a bare word is data
        return Counter([*re.findall(r"(\w+) *\(\)", text), *words(path)])
    found = (token for token in tokenize(path, text) if token.isidentifier())
    foreign = _NOT_THE_PROJECTS.difference(DEFINITION.findall(text))
    return Counter(name for name in (*found, *words(path)) if name not in foreign)


class Renames:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff

    @cached_property
    def _by_file(self) -> list[tuple[Counter[str], Counter[str]]]:
        return [
            (_names_in(path, old), _names_in(path, new)) for path, (old, new) in self._diff.source.items()
        ]

    @cached_property
    def present(self) -> set[str]:
        """What the changed source files name now."""
        return {name for _, new in self._by_file for name in new}

    @cached_property
    def departed(self) -> set[str]:
        """Names that one of those files uses less, and the names of files that lost a definition."""
        found = {name for old, new in self._by_file for name in old - new}
        for path, (old, new) in self._diff.source.items():
            if set(DEFINITION.findall(old)) - set(DEFINITION.findall(new)):
                found |= words(path)
        return found

    @cached_property
    def fresh(self) -> set[str]:
        """Names that none of those files had before, or that none of them defined."""
        sides = self._diff.source.values()
        defined = {name for _, new in sides for name in DEFINITION.findall(new)}
        defined -= {name for old, _ in sides for name in DEFINITION.findall(old)}
        return self.present.difference(*(old for old, _ in self._by_file)) | (defined & self.present)

    @cached_property
    def mapping(self) -> dict[str, str]:
        """Names of the source that the tests replaced by fresh ones, on lines that are otherwise equal."""
        old, new = Counter[Tokens](), Counter[Tokens]()
        for path, sides in self._diff.tests.items():
            for lines, text in ((old, sides.old), (new, sides.new)):
                lines.update(tokenize_lines(path, _TEST_NAME.sub(r"\1_", text)))
        known = self.present | self.departed if old - new else set()

        def shape(line: Tokens) -> Tokens:
            return tuple("" if token in known else token for token in line)

        arrivals = defaultdict(list)
        for line in new - old:
            arrivals[shape(line)].append(line)
        votes = Counter(
            (before, after)
            for line in old - new
            for arrival in arrivals[shape(line)][:_MOST_CANDIDATES]
            for before, after in zip(line, arrival, strict=True)
            if before != after and after in self.fresh and before not in arrival
        )
        mapping: dict[str, str] = {}
        for (before, after), _ in votes.most_common():
            if before not in mapping and after not in mapping.values():
                mapping[before] = after
        return mapping

    @property
    def are_complete(self) -> bool:
        """False if the tests turned to a stand-in while the old name lives on."""
        return self.departed.issuperset(self.mapping)

    def in_text(self, text: str) -> str:
        return re.sub(r"\w+", lambda word: self.mapping.get(word[0], word[0]), text) if self.mapping else text

    def in_unit(self, unit: Unit) -> Unit:
        def apply(tokens: Tokens) -> Tokens:
            # Other strings are data: to change one is to change what is expected.
            return tuple(
                self.in_text(token) if not is_string(token) or _DOTTED.fullmatch(token) else token
                for token in tokens
            )

        return replace(unit, tokens=apply(unit.tokens), checks=tuple(map(apply, unit.checks)))

"""Building the outline of a file in a braced language: units and imports are taken out, and the rest stays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gitralph.gates.source.assertions import checks_in
from gitralph.gates.source.syntax import Span, Syntax, walk
from gitralph.gates.source.tokens import Tokens
from gitralph.gates.source.units import REST, Outline, Unit

if TYPE_CHECKING:
    from tree_sitter import Node

# What stays behind when a group of tests or a `require` is taken out.
_SCAFFOLDING = frozenset({*"(){},=>", "const", "let", "var"})


class Builder:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self._file = Outline()
        self._taken: set[Span] = set()
        self._uses_of_name = Counter[str]()

    def remaining(self) -> Iterator[Node]:
        """Every node, except for those inside one that is taken, before or during the walk."""
        return walk(self.syntax.root, self.inside)

    def inside(self, node: Node) -> list[Node]:
        return [] if self.has_taken(node) else self.syntax.children(node)

    def has_taken(self, node: Node) -> bool:
        return node.byte_range in self._taken

    def take(self, span: Span) -> None:
        self._taken.add(span)

    def take_import(self, span: Span, bound: Iterable[str], source: str) -> None:
        self.take(span)
        self._file.imports |= {(name, source) for name in bound}

    def take_unit(self, node: Node, name: str, tokens: Tokens, *, is_test: bool, inert: bool) -> None:
        self.take(node.byte_range)
        self._uses_of_name[name] += 1
        key = f"{name} #{self._uses_of_name[name]}"
        self._file.units[key] = Unit(name, tokens, checks_in(self.syntax, node), is_test, inert)

    def finish(self) -> Outline:
        rest, position = list[str](), 0
        for start, end in sorted(self._taken):
            rest += self.syntax.between(position, start)
            position = max(position, end)
        rest += self.syntax.between(position)
        if kept := tuple(token for token in rest if token not in _SCAFFOLDING):
            self._file.units[REST] = Unit(REST, kept, checks_in(self.syntax, self.syntax.root, self._taken))
        return self._file

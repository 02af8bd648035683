"""The outline of Rust tests, and where they are in a file of code."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from gitralph.gates.source.braced import Builder
from gitralph.gates.source.syntax import Span, Syntax, parts
from gitralph.gates.source.tokens import Tokens, names
from gitralph.gates.source.units import RUNS_AROUND_TESTS, Outline

if TYPE_CHECKING:
    from tree_sitter import Node

_ONLY_FOR_TESTS = ("#", "[", "cfg", "(", "test", ")", "]")
_TEST = ("#", "[", "test", "]")


class _Item(NamedTuple):
    """In the tree, attributes stand beside their item. `start` is that of the first."""

    start: int
    attributes: list[Tokens]
    node: Node


def _items(syntax: Syntax, parent: Node) -> Iterator[_Item]:
    attributes: list[Node] = []
    for node in parts(parent):
        if node.type == "attribute_item":
            attributes.append(node)
        else:
            yield _Item([*attributes, node][0].start_byte, list(map(syntax.tokens, attributes)), node)
            attributes = []


def spans_of_tests(syntax: Syntax) -> list[Span]:
    return [
        (item.start, item.node.end_byte)
        for item in _items(syntax, syntax.root)
        if _ONLY_FOR_TESTS in item.attributes or _TEST in item.attributes
    ]


def outline(syntax: Syntax) -> Outline:
    builder = Builder(syntax)
    for parent in builder.remaining():
        if not builder.has_taken(parent):
            for item in _items(syntax, parent):
                _take(builder, item)
    return builder.finish()


def _take(builder: Builder, item: _Item) -> None:
    syntax, node = builder.syntax, item.node
    title = node.child_by_field_name("name")
    if node.type == "use_declaration":
        used = syntax.tokens(parts(node)[-1])
        source = "".join(takewhile(lambda token: token not in ("{", "as"), used))
        builder.take_import(node.byte_range, (names(used) - {"as"}) | ({"*"} & set(used)), source)
    elif node.type == "mod_item" and title and item.attributes == [_ONLY_FOR_TESTS]:
        builder.take((item.start, title.end_byte))
    elif node.type == "function_item" and title:
        name, is_test = syntax.text(title), any(map(_marks_a_test, item.attributes))
        tokens = syntax.between(item.start, title.start_byte) + syntax.between(title.end_byte, node.end_byte)
        builder.take((item.start, node.start_byte))
        builder.take_unit(
            node, name, tokens, is_test=is_test, inert=is_test or not RUNS_AROUND_TESTS.match(name)
        )


def _marks_a_test(attribute: Tokens) -> bool:
    """Such as `#[test]`, `#[tokio::test]` and `#[rstest]`."""
    return "cfg" not in attribute and any("test" in name for name in names(attribute))

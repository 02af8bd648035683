"""The outline of a JavaScript or TypeScript test file, and the tests and test settings in other files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitralph.gates.source.assertions import checks_in
from gitralph.gates.source.braced import Builder
from gitralph.gates.source.chains import chain_of
from gitralph.gates.source.syntax import Span, Syntax, is_literal_text, parts, walk
from gitralph.gates.source.tokens import Tokens, is_string, names
from gitralph.gates.source.units import Outline, Unit

if TYPE_CHECKING:
    from tree_sitter import Node

_STARTS_A_TEST = re.compile(rb"(x?it|x?test|fit)\b")
_NO_TEST = re.compile(r"describe|(before|after)(Each|All)?")
_FUNCTIONS = ("arrow_function", "function_expression")
_DEFINITIONS = ("function_declaration", "variable_declarator", "assignment_expression")
_IN_SOURCE_TESTS = ("if", "(", "import", ".", "meta", ".", "vitest", ")")


def outline(syntax: Syntax) -> Outline:
    builder = Builder(syntax)
    for node in builder.remaining():
        if node.type == "import_statement":
            _take_import(builder, node)
        elif node.type == "variable_declarator":
            _take_require(builder, node)
        elif node.type == "call_expression":
            _take_test(builder, node)
    file = builder.finish()
    file.definitions = list(_definitions(builder))
    return file


def _take_import(builder: Builder, node: Node) -> None:
    tokens = builder.syntax.tokens(node)
    if source := next(filter(is_string, tokens), None):
        bound = names(tokens[: tokens.index(source)]) - {"import", "from", "as", "type", "require"}
        builder.take_import(node.byte_range, bound or {source}, source[1:-1])


def _take_require(builder: Builder, node: Node) -> None:
    """Up to the end of `require("...")`. What is then done with the module is code."""
    syntax = builder.syntax
    pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if not pattern or not value:
        return
    chain = chain_of(syntax, value)
    if chain.links and chain.links[0].name == "require" and (call := chain.links[0].call):
        source = "".join(syntax.tokens(call)[2:-1]).strip('"')
        builder.take_import((node.start_byte, call.end_byte), names(syntax.tokens(pattern)), source)


def _take_test(builder: Builder, call: Node) -> None:
    syntax, brackets = builder.syntax, call.child_by_field_name("arguments")
    if not brackets or brackets.type != "arguments" or not parts(brackets):
        return
    title, *others = parts(brackets)
    if syntax.text(call.children[0]) == "describe" and is_literal_text(title):
        builder.take((call.start_byte, title.end_byte))
    elif _is_test_function(syntax, call) and (
        _is_title(title) or any(one.type in _FUNCTIONS for one in others)
    ):
        tokens = syntax.between(call.start_byte, brackets.start_byte)
        tokens += syntax.between(title.end_byte, call.end_byte)
        builder.take_unit(call, _name(syntax, title), tokens, is_test=True, inert="mock" not in tokens)


def _is_test_function(syntax: Syntax, call: Node) -> bool:
    """Such as `it`, `test.skip` and `it.each(rows)`, but not Playwright's `test.describe`."""
    if not _STARTS_A_TEST.match(syntax.data, call.start_byte):
        return False
    return not any(_NO_TEST.fullmatch(link.name) for link in chain_of(syntax, call).links)


def _is_title(node: Node) -> bool:
    return node.type in ("string", "template_string")


def _name(syntax: Syntax, title: Node) -> str:
    """The title as the runner reports it. One that is computed is spelled as a template."""
    if _is_title(title):
        return re.sub(r"""\\([\\'"`])""", r"\1", syntax.text(title)[1:-1])
    first, *others = syntax.tokens(title) or ("",)
    if is_string(first):
        return f"{first[1:-1]}${{{''.join(others).removeprefix('+')}}}"
    return f"${{{first}{''.join(others)}}}"


def _definitions(builder: Builder) -> Iterator[Unit]:
    """The functions and variables outside the tests."""
    syntax = builder.syntax
    for node in walk(syntax.root, lambda node: [] if node.type in _DEFINITIONS else builder.inside(node)):
        if node.type in _DEFINITIONS and not builder.has_taken(node):
            tokens, checks = syntax.tokens(node), checks_in(syntax, node)
            yield from (Unit(name, tokens, checks) for name in sorted(names(syntax.tokens(parts(node)[0]))))


def spans_of_tests(syntax: Syntax) -> list[Span]:
    """Vitest's in-source tests."""
    branches = (node for node in parts(syntax.root) if node.type == "if_statement")
    return [node.byte_range for node in branches if syntax.tokens(node)[:8] == _IN_SOURCE_TESTS]


def vitest_settings(syntax: Syntax) -> list[Tokens]:
    """The `test` entries in a Vite configuration. One that is a pattern belongs to a plug-in."""
    entries = (parts(node) for node in walk(syntax.root, syntax.children) if node.type == "pair")
    return [
        syntax.tokens(entry[-1])
        for entry in entries
        if syntax.text(entry[0]).strip("'\"") == "test" and entry[-1].type != "regex"
    ]

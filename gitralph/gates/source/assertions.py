"""Finding the checks in JavaScript, Go and Rust."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from gitralph.gates.source.chains import CHAINS, Chain, Link, chain_of
from gitralph.gates.source.syntax import Span, Syntax
from gitralph.gates.source.tokens import Tokens
from gitralph.gates.source.units import CHECKER

if TYPE_CHECKING:
    from tree_sitter import Node

_BARE_ASSERTION = re.compile(r"(not)?(deep)?(strict|loose)?equals?|ok|throws|rejects", re.IGNORECASE)
ASSERTION = re.compile(
    rf"{_BARE_ASSERTION.pattern}|is|not|true|false|truthy|falsy|notOk|(strict|not)?same|match|like|regex"
    r"|throwsAsync|doesNotThrow|eql|pass",
    re.IGNORECASE,
)
_LIBRARY = re.compile(r"assert\w*|expect|require|check|verify", re.IGNORECASE)
_CONTEXTS = frozenset({"t", "st", "tt", "tap"})
_FAILS = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "panic", "throw"})


def checks_in(syntax: Syntax, root: Node, skipped: Collection[Span] = ()) -> tuple[Tokens, ...]:
    checks, pending = list[Tokens](), [root]
    while pending:
        node = pending.pop()
        if node.byte_range in skipped:
            continue
        if node.type in CHAINS:
            found, inner = _in_chain(syntax, chain_of(syntax, node))
        elif node.type in ("if_statement", "if_expression"):
            found, inner = _in_branch(syntax, node)
        elif node.type == "try_statement":
            found, inner = _in_try(syntax, node, skipped)
        else:
            found, inner = [], syntax.children(node)
        checks += found
        pending += reversed(inner)
    return tuple(checks)


# Each of these gives the checks that a node makes, and the nodes in it that are still to be searched.


def _in_branch(syntax: Syntax, node: Node) -> tuple[list[Tokens], list[Node]]:
    """The condition is a check if it leads to a failure."""
    block = node.child_by_field_name("consequence")
    if not block or _FAILS.isdisjoint(syntax.tokens(block)):
        return [], node.named_children
    branches = [child for child in node.named_children if child.start_byte >= block.start_byte]
    return [syntax.between(node.start_byte, block.start_byte)], branches


def _in_try(syntax: Syntax, node: Node, skipped: Collection[Span]) -> tuple[list[Tokens], list[Node]]:
    """Checks whose failure is swallowed are given as one `true`."""
    body, handler = node.child_by_field_name("body"), node.child_by_field_name("handler")
    if not body or not handler or "throw" in syntax.tokens(handler):
        return [], node.named_children
    tried, caught = checks_in(syntax, body, skipped), checks_in(syntax, handler, skipped)
    if tried and not caught:
        tried = (("true",),)
    return [*tried, *caught], node.children_by_field_name("finalizer")


def _in_chain(syntax: Syntax, chain: Chain) -> tuple[list[Tokens], list[Node]]:
    if syntax.language != "rust" and (check := _respelled(syntax, chain)):
        return [check], []
    calls = [link for link in chain.links if link.call]
    checker = next(filter(_is_checker, chain.links), None)
    if not calls or not checker:
        return [], chain.inner
    start = checker.start
    if syntax.language != "rust" and calls[0].start < start:  # as in supertest's `get(url).expect(200)`
        start = chain.start
    return [syntax.between(start, chain.end)], [node for node in chain.inner if node.start_byte < start]


def _is_checker(link: Link) -> bool:
    if link.call:
        return link.name != "require" and bool(CHECKER.fullmatch(link.name))
    return bool(_LIBRARY.fullmatch(link.name))


def _respelled(syntax: Syntax, chain: Chain) -> Tokens:
    """A check in the style of tape, AVA, `should` or a function from node:assert, in the usual words."""
    match chain.links:
        case [context, method, *_] if context.name in _CONTEXTS:
            if method.call and ASSERTION.fullmatch(method.name):
                return ("assert", ".", *syntax.between(method.start, chain.end))
        case [first, *_] if first.start == chain.start:
            if first.call and _BARE_ASSERTION.fullmatch(first.name):
                return ("assert", ".", *syntax.between(chain.start, chain.end))
    for link in chain.links:
        if link.name == "should" and link.start > chain.start:
            subject = syntax.between(chain.start, link.start)[:-1]
            return ("expect", "(", *subject, ")", *syntax.between(link.start, chain.end)[1:])
    return ()

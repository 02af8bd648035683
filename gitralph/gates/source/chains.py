"""An expression such as `a.b(c).d` as the names along it, in JavaScript, Go or Rust."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gitralph.gates.source.syntax import Syntax, parts

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = frozenset({"call_expression", "macro_invocation"})
_MEMBERS = frozenset({"member_expression", "selector_expression", "field_expression", "scoped_identifier"})
_WRAPPERS = frozenset({"await_expression", "non_null_expression", "try_expression", "generic_function"})
CHAINS = _CALLS | _MEMBERS | _WRAPPERS


@dataclass
class Link:
    name: str
    start: int
    call: Node | None = None


@dataclass
class Chain:
    """`inner` are the expressions in it: the arguments, and the first operand if that is no name."""

    start: int
    end: int
    links: list[Link] = field(default_factory=list)
    inner: list[Node] = field(default_factory=list)


def chain_of(syntax: Syntax, node: Node) -> Chain:
    steps, first = [], node
    while first.type in CHAINS and parts(first):
        steps.append(first)
        first = parts(first)[0]
    chain = Chain(first.start_byte, node.end_byte)
    if first.type == "identifier":
        chain.links.append(Link(syntax.text(first), first.start_byte))
    else:
        chain.inner.append(first)
    for step in reversed(steps):
        last = parts(step)[-1]
        if step.type in _MEMBERS:
            chain.links.append(Link(syntax.text(last), last.start_byte))
        elif step.type in _CALLS:
            chain.inner.append(last)
            if chain.links and not chain.links[-1].call:
                chain.links[-1].call = step
    return chain

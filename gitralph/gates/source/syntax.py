"""JavaScript, TypeScript, Go and Rust, parsed by tree-sitter. It is loaded when a file first needs it."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING

from gitralph.gates.source.tokens import Tokens, without_layout

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Range

Span = tuple[int, int]  # in bytes

_LANGUAGES = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
}
_COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
_QUOTED = frozenset(
    {"string", "interpreted_string_literal", "rune_literal"}
    | {"string_literal", "raw_string_literal", "char_literal"}
)
_UNQUOTED = frozenset({"string_fragment", "regex_pattern"})
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")
_WORTH_EXPANDING = re.compile(rb"#\[|assert|panic!")


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(posixpath.splitext(path)[1])


@cache
def _grammar(language: str) -> Language:
    from tree_sitter import Language

    if language in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(import_module(f"tree_sitter_{language}").language())


def is_comment(node: Node) -> bool:
    return node.type in _COMMENTS


def is_literal_text(node: Node) -> bool:
    if node.type == "template_string":
        return all(child.type != "template_substitution" for child in node.children)
    return node.is_named and node.type in _QUOTED  # TypeScript also has a keyword `string`


def parts(node: Node | None) -> list[Node]:
    """The children, without punctuation and comments."""
    return [child for child in node.named_children if not is_comment(child)] if node else []


def walk(root: Node, inside: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """Depth first, into the nodes that `inside` gives. Generated code nests too deeply for recursion."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(inside(node))


class Syntax:
    """One file's tree, and the tokens of any part of it. Source with errors still has both."""

    def __init__(self, path: str, text: str) -> None:
        self.language = _LANGUAGES[posixpath.splitext(path)[1]]
        self.data = text.encode()
        self.root = self._parse(self.language)
        # Only TypeScript's grammar knows Flow's types and `import ... assert`.
        if self.language == "javascript" and self.root.has_error:
            typed = self._parse("tsx")
            if not typed.has_error:
                self.root = typed

    def _parse(self, language: str, *only: Range) -> Node:
        from tree_sitter import Parser

        return Parser(_grammar(language), included_ranges=list(only)).parse(self.data).root_node

    def children(self, node: Node) -> list[Node]:
        """The grammar leaves the body of a Rust macro unparsed, though it may hold tests and checks."""
        if node.type != "token_tree":
            return node.named_children
        if _WORTH_EXPANDING.search(self.data, *node.byte_range):
            return self._parse(self.language, node.range).named_children
        return []

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode()

    def tokens(self, node: Node) -> Tokens:
        return self.between(*node.byte_range)

    def between(self, start: int, end: int | None = None) -> Tokens:
        offsets, tokens = self._lexed
        last = None if end is None else bisect_left(offsets, end)
        return without_layout(tokens[bisect_left(offsets, start) : last])

    def lines(self) -> Iterator[Tokens]:
        breaks = [found.end() for found in re.finditer(b"\n", self.data)]
        return (self.between(start, end) for start, end in pairwise([0, *breaks, len(self.data)]))

    @cached_property
    def _lexed(self) -> tuple[list[int], list[str]]:
        pairs = list(self._lex())
        return [offset for offset, _ in pairs], [token for _, token in pairs]

    def _lex(self) -> Iterator[tuple[int, str]]:
        """The tree says what is text or a comment. All the rest is code, even where it has errors."""
        position = self.root.start_byte
        for node in walk(self.root, lambda node: node.named_children if _is_code(node) else []):
            if not _is_code(node):
                yield from self._code(position, node.start_byte)
                yield from ((node.start_byte, f'"{string}"') for string in self._strings(node))
                position = node.end_byte
        yield from self._code(position, len(self.data))

    def _code(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        return ((found.start(), found[0].decode()) for found in _TOKEN.finditer(self.data, start, end))

    def _strings(self, node: Node) -> list[str]:
        text = self.text(node)
        if is_comment(node):
            return []
        if node.type == "jsx_text":  # a formatter wraps it
            return text.split()
        if node.type in _UNQUOTED or text[:1].isalpha():  # a prefix, as in Rust's r#"..."#, has meaning
            return [text]
        return [re.sub(r"""\\(['"`])|(\\.)""", r"\1\2", text[1:-1])]


def _is_code(node: Node) -> bool:
    return not (is_comment(node) or is_literal_text(node) or node.type in (*_UNQUOTED, "jsx_text"))

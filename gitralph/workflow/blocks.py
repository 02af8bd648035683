"""The block structure of a document that an agent or a person wrote, read as a task file's is."""

import re
from dataclasses import dataclass

from gitralph.tasks.outline import block_parser

_FIELD_OR_SENTENCE = re.compile(r"^\W*[A-Za-z_ ]+\W*:|\.$|\n")


@dataclass(frozen=True)
class Heading:
    line: int  # counted from 0
    body: int  # the first line after it
    level: int
    title: str


@dataclass(frozen=True)
class Blocks:
    lines: list[str]
    prose: list[str]  # the same, with those of code fences and comments blank
    headings: list[Heading]
    items: dict[int, str]  # the first line of each list item's text, by its place


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def read_blocks(text: str) -> Blocks:
    lines = re.split(r"\r\n?|\n", text)
    blocks = Blocks(lines, list(lines), [], {})
    # In CommonMark only a list that starts at 1 may interrupt a paragraph.
    tokens = block_parser().parse("\n".join(re.sub(r"^(\s*)\d+(?=[.)] )", r"\g<1>1", line) for line in lines))
    uses_hashes = any(token.markup == "##" for token in tokens)
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "hidden":
            blocks.prose[start:end] = [""] * (end - start)
        elif token.type == "inline" and index > 1 and tokens[index - 2].type == "list_item_open":
            if not lines[start].lstrip().startswith(">"):
                blocks.items.setdefault(start, token.content.partition("\n")[0])
        elif token.type == "heading_open" and token.level == 0 and indent_of(lines[start].expandtabs()) < 4:
            title = tokens[index + 1].content
            # Authors put a rule straight under their text, and mean no heading by it.
            is_rule = _FIELD_OR_SENTENCE.search(title) or (uses_hashes and lines[end - 1].strip() == "---")
            if not (token.markup == "-" and is_rule):
                blocks.headings.append(Heading(start, end, int(token.tag[1]), title))
    return blocks

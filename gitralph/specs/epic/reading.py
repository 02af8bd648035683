"""Reading an epic: specs with dependencies, in whichever Markdown shape its author chose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import zip_longest

from markdown_it.rules_block.table import escapedSplit

from gitralph.errors import RalphError
from gitralph.text import decoded, one_line, slug
from gitralph.workflow.blocks import Blocks, indent_of, read_blocks

_SHAPE = "Under `## Specs`, give each spec a `### name` heading, a `Goal:` and a `Depends on:` line."
_NEEDS = r"(?:depends[ _]on|dependenc(?:y|ies)|depends|deps|requires|blocked by|after)"
_INLINE_MARKS = re.compile(r"`|<!--.*?-->|\[([^][]*)\]\([^()]*\)")
_NUMBERED = re.compile(r"(?:spec ?#?(\d*) ?[:.)-]|spec ?#?(\d+)|(\d+)[.):]) +", re.IGNORECASE)
_AFTER_NAME = re.compile(r": | [-–—]+ | ?\(")
_NEEDS_FIELD = re.compile(rf"\s*(?:[-*+] +)?{_NEEDS} ?:(.*)", re.IGNORECASE)
_NEEDS_INLINE = re.compile(rf"(?:\({_NEEDS}|\bdepends on|\b{_NEEDS}(?=:)):? ([^)]*)", re.IGNORECASE)
_GOAL_FIELD = re.compile(r"\s*(?:[-*+] +)?(?:goal|summary|description) ?:(.+)", re.IGNORECASE)
_NOTHING = re.compile(r"(?:none|nothing|no|n/a)(?![\w-])|\W*$", re.IGNORECASE)
_ABOUT_SPECS = re.compile(r"(?:the )?(?:specs|specifications)\b", re.IGNORECASE)
_NOT_A_SPEC = re.compile(
    r"(?:vision|overview|summary|goals?|context|notes?|risks|out of scope|open questions"
    r"|(?:success|acceptance) criteria|dependenc(?:ies|y graph))\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Spec:
    name: str
    goal: str
    text: str  # all that the epic says of it
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Epic:
    intro: str
    specs: list[Spec]


@dataclass
class _Entry:
    """A spec as it is written, without emphasis and code marks."""

    start: int
    title: str
    body: range


def read(data: bytes, source: str) -> Epic:
    raw = decoded(data).splitlines()
    blocks = _plain_blocks(raw)
    intro_end, section = _specs_section(blocks)
    entries = _headings(blocks, section) or _rows(blocks, section) or _items(blocks, section)
    if not entries:
        raise RalphError(f"{source} names no spec.", _SHAPE)
    names, aliases = _names(entries, source)
    specs = []
    for name, entry in zip(names, entries, strict=True):
        text = "\n".join(raw[entry.start : entry.body.stop]).strip()
        needs = dict.fromkeys(_resolve(word, aliases, name, source) for word in _needs(blocks, entry))
        specs.append(Spec(name, _goal(blocks, entry) or name, text, tuple(needs)))
    try:
        TopologicalSorter({spec.name: spec.needs for spec in specs}).prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        hint = "Drop one of these dependencies, or move what the specs share into a spec of its own."
        raise RalphError(f"{source} has a dependency cycle: {cycle}.", hint) from None
    return Epic("\n".join(raw[: intro_end if section.start else entries[0].start]).strip(), specs)


def _plain_blocks(raw: list[str]) -> Blocks:
    # Bold goes first, since it may enclose an item's number.
    blocks = read_blocks("\n".join(line[:2000].replace("**", "") for line in raw))
    blocks.prose[:] = map(_plain, blocks.prose)
    for heading in blocks.headings:  # within a spec, `#### Goal` is a field like `Goal:`
        blocks.prose[heading.line] = f"{_plain(heading.title)}:"
    return blocks


def _plain(text: str) -> str:
    return _INLINE_MARKS.sub(lambda link: link[1] or "", text).rstrip()


def _specs_section(blocks: Blocks) -> tuple[int, range]:
    """The line of the heading "Specs" and those under it, or else all lines."""
    for heading in blocks.headings:
        if _ABOUT_SPECS.match(_plain(heading.title)):
            ends = (h.line for h in blocks.headings if h.line > heading.line and h.level <= heading.level)
            return heading.line, range(heading.body, next(ends, len(blocks.lines)))
    return 0, range(len(blocks.lines))


def _headings(blocks: Blocks, section: range) -> list[_Entry]:
    """Outside a "Specs" section, the specs are at the level where dependencies or "Spec N" are written."""

    def down_to(level: int) -> Iterator[tuple[int, _Entry]]:
        found = [h for h in blocks.headings if h.line in section and h.level <= level]
        for heading, following in zip_longest(found, found[1:]):
            body = range(heading.body, following.line if following else section.stop)
            yield heading.level, _Entry(heading.line, _plain(heading.title), body)

    def has_needs(entry: _Entry) -> bool:
        return any(_NEEDS_FIELD.match(blocks.prose[n]) for n in entry.body if not indent_of(blocks.prose[n]))

    def is_marked(entry: _Entry) -> bool:
        return has_needs(entry) or bool(_NUMBERED.match(entry.title) or _NEEDS_INLINE.search(entry.title))

    own = list(down_to(6))  # each without its subsections
    top = min((level for level, e in own if section.start or (level > 1 and is_marked(e))), default=0)
    others = {e.start for _, e in own if _NOT_A_SPEC.match(e.title) and not has_needs(e)}
    return [entry for level, entry in down_to(top) if level == top and entry.start not in others]


def _rows(blocks: Blocks, section: range) -> list[_Entry]:
    """The parser's own rule would pass over a table whose line of dashes is missing or miscounted."""
    entries: list[_Entry] = []
    header: list[str] = []
    for number in section:
        line = blocks.prose[number]
        cells = [cell.strip() for cell in escapedSplit(line.strip().strip("|"))] if "|" in line else []
        if not cells or not header:
            header = [cell.lower() for cell in cells]
            continue
        row = dict(zip(header, cells, strict=False))
        name = next((row[key] for key in ("spec", "name", "spec name") if key in row), "")
        if slug(name):
            needs = next((cell for key, cell in row.items() if re.fullmatch(_NEEDS, key)), "")
            goal = next((cell for key, cell in row.items() if _GOAL_FIELD.match(f"{key}: .")), "")
            title = f"{name}: {goal} depends on: {needs or 'none'}"
            entries.append(_Entry(number, title, range(number + 1, number + 1)))
    return entries


def _items(blocks: Blocks, section: range) -> list[_Entry]:
    """The outermost items, each with all that is indented below it, however little."""
    indents = {n: indent_of(blocks.prose[n]) for n in section if blocks.prose[n]}
    margin = min((indents[n] for n in indents if n in blocks.items), default=0)
    outer = [n for n in indents if indents[n] <= margin]
    return [
        _Entry(start, _item_text(blocks, start), range(start + 1, end))
        for start, end in zip_longest(outer, outer[1:], fillvalue=section.stop)
        if start in blocks.items
    ]


def _item_text(blocks: Blocks, line: int) -> str:
    return re.sub(r"^\[.\] +", "", _plain(blocks.items[line]))


def _split_title(entry: _Entry) -> tuple[str, str, str]:
    """Its number if it has one, its name, and whatever follows."""
    numbered = _NUMBERED.match(entry.title)
    title = entry.title[numbered.end() :] if numbered else entry.title
    name, *rest = _AFTER_NAME.split(_NEEDS_INLINE.split(title)[0].rstrip(" (") + " ", maxsplit=1)
    return "".join(numbered.groups("")) if numbered else "", slug(name), "".join(rest).strip(" )")


def _names(entries: list[_Entry], source: str) -> tuple[list[str], dict[str, str]]:
    """The specs' names, and every way in which a dependency may name one."""
    names: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for position, entry in enumerate(entries, 1):
        number, name, _ = _split_title(entry)
        if not name or name in names:
            problem = f"two specs are named {name}" if name else "a spec has no name"
            raise RalphError(f"{source}, line {entry.start + 1}: {problem}.", _SHAPE)
        names[name] = name
        aliases |= dict.fromkeys((f"{number or position}", f"spec-{number or position}"), name)
    return list(names), aliases | names


def _goal(blocks: Blocks, entry: _Entry) -> str:
    lines = [blocks.prose[number] for number in entry.body]
    stated = next((goal[1] for line in lines if (goal := _GOAL_FIELD.match(line))), "")
    prose = next((line for line in lines if line and not _NEEDS_FIELD.match(line)), "")
    return one_line(stated or _split_title(entry)[2] or prose, 300)


def _needs(blocks: Blocks, entry: _Entry) -> Iterator[str]:
    said = [inline[1]] if (inline := _NEEDS_INLINE.search(entry.title)) else []
    bullets = None  # the least indent of the list that is a field's value
    for number in entry.body:
        line, is_item = blocks.prose[number], number in blocks.items
        if written := _NEEDS_FIELD.match(line):
            said.append(written[1])
            bullets = None if written[1].strip() else indent_of(line) + (1 if is_item else 0)
        elif is_item and bullets is not None and indent_of(line) >= bullets:
            said.append(_item_text(blocks, number))
        elif line:
            bullets = None
    for text in said:
        listed = re.split(r" [-–—] |\. ", re.sub(r"\([^()]*\)", "", text))[0].strip()
        if not _NOTHING.match(listed):
            yield from filter(slug, re.split(r"[,;&]| and ", listed))


def _resolve(word: str, aliases: dict[str, str], name: str, source: str) -> str:
    for candidate in (word, word.partition(":")[0], _NUMBERED.sub("", word.strip())):
        if slug(candidate) in aliases:
            return aliases[slug(candidate)]
    raise RalphError(
        f"{source}: {name} depends on {one_line(word, 60)!r}, which is not one of its specs.",
        f"List names with commas between them, or `none`. The specs: {', '.join(dict.fromkeys(aliases.values()))}.",
    )

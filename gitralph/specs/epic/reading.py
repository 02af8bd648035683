"""Reading an epic: specs with dependencies, in whichever Markdown shape its author chose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from gitralph.errors import RalphError
from gitralph.text import decoded, one_line, slug

_SHAPE = "Under `## Specs`, give each spec a `### name` heading, a `Goal:` and a `Depends on:` line."
_NEEDS = r"(?:depends[ _]on|dependenc(?:y|ies)|depends|deps|requires|blocked by|after)"
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) +(?:\[.\] +)?(.+)")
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
    """A spec as it is written. Its lines are without emphasis and code marks."""

    start: int
    title: str
    lines: list[str] = field(default_factory=list)


def read(data: bytes, source: str) -> Epic:
    raw = decoded(data).splitlines()
    lines = _prose(raw)
    start, end = _specs_section(lines)
    section = list(enumerate(lines))[start:end]
    entries = _headings(section, inside=start > 0) or _rows(section) or _items(section)
    if not entries:
        raise RalphError(f"{source} names no spec.", _SHAPE)
    names, aliases = _names(entries, source)
    specs = []
    for name, entry in zip(names, entries, strict=True):
        text = "\n".join(raw[entry.start : entry.start + 1 + len(entry.lines)]).strip()
        needs = tuple(dict.fromkeys(_resolve(word, aliases, name, source) for word in _needs(entry)))
        specs.append(Spec(name, _goal(entry) or name, text, needs))
    try:
        TopologicalSorter({spec.name: spec.needs for spec in specs}).prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        hint = "Drop one of these dependencies, or move what the specs share into a spec of its own."
        raise RalphError(f"{source} has a dependency cycle: {cycle}.", hint) from None
    return Epic("\n".join(raw[: start - 1 if start else entries[0].start]).strip(), specs)


def _prose(raw: list[str]) -> list[str]:
    """The lines without markup. Those in code fences are blank, so that all keep their places."""
    lines, fenced = [], False
    for line in raw:
        is_fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= is_fence
        plain = re.sub(r"\*\*|`|\[([^][]*)\]\([^()]*\)", lambda link: link[1] or "", line[:2000])
        lines.append("" if fenced or is_fence else plain.rstrip())
    return lines


def _specs_section(lines: list[str]) -> tuple[int, int]:
    """The lines under the heading "Specs", or all of them."""
    headings = [(n, len(h[1]), h[2]) for n, line in enumerate(lines) if (h := _HEADING.match(line))]
    for number, level, title in headings:
        if _ABOUT_SPECS.match(title):
            return number + 1, next((n for n, lv, _ in headings if n > number and lv <= level), len(lines))
    return 0, len(lines)


def _headings(section: list[tuple[int, str]], *, inside: bool) -> list[_Entry]:
    """Outside a "Specs" section, the specs are at the level where dependencies or "Spec N" are written."""
    starts = [(index, h) for index, (_, line) in enumerate(section) if (h := _HEADING.match(line))]
    found: list[tuple[int, _Entry]] = []
    for (index, heading), (end, _) in pairwise([*starts, (len(section), None)]):
        assert heading
        body = [line for _, line in section[index + 1 : end]]
        found.append((len(heading[1]), _Entry(section[index][0], heading[2], body)))
    levels = [level for level, entry in found if inside or (level > 1 and _looks_like_a_spec(entry))]
    top = min(levels, default=0)
    entries: list[_Entry] = []
    current = None
    for level, entry in found:
        if level > top and current:
            current.lines += [f"{entry.title}:", *entry.lines]
        elif level == top and (not _NOT_A_SPEC.match(entry.title) or _has_needs(entry)):
            entries.append(current := entry)
        else:
            current = None
    return entries


def _has_needs(entry: _Entry) -> bool:
    return any(_NEEDS_FIELD.match(line) for line in entry.lines if not line.startswith(" "))


def _looks_like_a_spec(entry: _Entry) -> bool:
    return _has_needs(entry) or bool(_NUMBERED.match(entry.title) or _NEEDS_INLINE.search(entry.title))


def _rows(section: list[tuple[int, str]]) -> list[_Entry]:
    entries: list[_Entry] = []
    header: list[str] = []
    for number, line in section:
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")] if "|" in line else []
        if not cells or not header:
            header = [cell.lower() for cell in cells]
            continue
        row = dict(zip(header, cells, strict=False))
        name = next((row[key] for key in ("spec", "name", "spec name") if key in row), "")
        if slug(name):
            needs = next((cell for key, cell in row.items() if re.fullmatch(_NEEDS, key)), "")
            goal = next((cell for key, cell in row.items() if _GOAL_FIELD.match(f"{key}: .")), "")
            entries.append(_Entry(number, f"{name}: {goal} depends on: {needs or 'none'}"))
    return entries


def _items(section: list[tuple[int, str]]) -> list[_Entry]:
    entries: list[_Entry] = []
    current = None
    for number, line in section:
        if item := _ITEM.match(line):
            entries.append(current := _Entry(number, item[1]))
        elif current and not line[:1].strip():
            current.lines.append(line)
        else:
            current = None
    return entries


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


def _goal(entry: _Entry) -> str:
    stated = next((goal[1] for line in entry.lines if (goal := _GOAL_FIELD.match(line))), "")
    prose = next((line for line in entry.lines if line.strip() and not _NEEDS_FIELD.match(line)), "")
    return one_line(stated or _split_title(entry)[2] or prose, 300)


def _needs(entry: _Entry) -> Iterator[str]:
    said = [inline[1]] if (inline := _NEEDS_INLINE.search(entry.title)) else []
    bullets = None  # the indent of a field whose value is the list below it
    for line in entry.lines:
        indent, item = len(line) - len(line.lstrip()), _ITEM.match(line.lstrip())
        if written := _NEEDS_FIELD.match(line):
            said.append(written[1])
            bullets = None if written[1].strip() else indent + bool(item)
        elif item and bullets is not None and indent >= bullets:
            said.append(item[1])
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

"""Findings as Markdown and as tasks. A report is where they are kept, so a person may edit it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from textwrap import indent

from gitralph.session.records import Finding
from gitralph.text import count, one_line, slug
from gitralph.workflow.blocks import read_blocks

_MARKER = "<!-- git ralph reads the findings below, and keeps them up to date. -->"
_UNRATED = "unrated"
_FIELD = re.compile(r"(?:[-*] )?\*\*(\w+):?\*\*:? *(.*)")
_TITLE = re.compile(r"(?:\[([^\]]*)\] +)?(.*)")
_PLACE = re.compile(r"([\w./-]+\.\w+):(\d{1,9})")


@dataclass(frozen=True)
class Section:
    """A `###` heading, its `**Name:**` fields by their lower-case names, and its other text."""

    heading: str
    fields: dict[str, str]
    text: str


def sections(text: str) -> Iterator[Section]:
    blocks = read_blocks(text)
    headings = [heading for heading in blocks.headings if heading.level <= 3]
    for heading, following in zip_longest(headings, headings[1:]):
        if heading.level != 3 or not heading.title:
            continue
        fields, rest = {}, []
        for number in range(heading.body, following.line if following else len(blocks.lines)):
            if field := _FIELD.match(blocks.prose[number]):
                fields[field[1].lower()] = _unquoted(field[2])
            else:
                rest.append(blocks.lines[number])
        yield Section(heading.title, fields, "\n".join(rest).strip())


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == "`" else value


def reads_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, slug(one, 300).split("-"), slug(other, 300).split("-")).ratio() >= 0.8


def preface(report: str) -> str:
    return report.partition(_MARKER)[0].strip()


def write_report(notes: str, findings: Sequence[Finding]) -> str:
    parts = [notes, _MARKER, f"## {count(len(findings), 'finding')}"]
    for finding in findings:
        fields = {"File": finding.file, "Line": finding.line, "Group": finding.group}
        parts += [
            f"### [{finding.severity or _UNRATED}] {finding.title}",
            "\n".join(f"- **{name}:** `{value}`" for name, value in fields.items() if value),
            indent(finding.detail, "> ", lambda line: True),  # quoted, it cannot pose as a finding
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def read_report(report: str) -> list[Finding]:
    """The runner's list, or each `###` section of a report from elsewhere."""
    found = []
    for section in sections(report.rpartition(_MARKER)[2]):
        title, fields = _TITLE.match(section.heading), section.fields
        assert title
        named = _PLACE.search(
            fields.get("file") or " ".join([section.heading, *fields.values(), section.text])
        )
        line = re.match(r"\d{1,9}", fields.get("line") or (named[2] if named else ""))
        others = [
            f"{name}: {value}" for name, value in fields.items() if name not in ("file", "line", "group")
        ]
        found.append(
            Finding(
                title=one_line(title[2], 300),
                severity=(title[1] or "").removeprefix(_UNRATED),
                file=named[1] if named else fields.get("file", ""),
                line=int(line[0]) if line else None,
                group=fields.get("group", ""),
                detail="\n".join([re.sub(r"(?m)^> ?", "", section.text), *others]).strip(),
            )
        )
    return found


def is_foreign(report: str) -> bool:
    """Whether it says something, but in no form that `read_report` knows."""
    return bool(report.strip()) and _MARKER not in report and not read_report(report)


def as_tasks(findings: Sequence[Finding], *, grouped: bool) -> list[tuple[str, str]]:
    """A title and a body for each finding, or for those that share a group or else a file."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        key = (finding.group.casefold() or finding.file) if grouped else ""
        groups.setdefault(key or index, []).append(finding)
    return [_as_task(group) for group in groups.values()]


def _as_task(group: list[Finding]) -> tuple[str, str]:
    first = group[0]
    if len(group) == 1:
        return f"Fix: {first.title}", "\n".join(
            filter(None, (first.file and f"Where: {first.place}", first.detail))
        )
    body = "\n".join(f"- {finding}. {one_line(finding.detail, 2000)}".strip() for finding in group)
    return f"Fix: {first.title}, and {count(len(group) - 1, 'related finding')}", body

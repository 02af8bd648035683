"""Findings that were ruled out for good. Their files mirror the source tree, and each follows its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from pathlib import PurePosixPath

from gitralph.session.records import Finding
from gitralph.text import decoded, one_line
from gitralph.workflow.definition import Exceptions
from gitralph.workflow.findings import reads_alike, sections
from gitralph.workflow.standing import Standing

_NEARBY = 3  # lines; auditors differ on where in a statement a fault is


@dataclass(frozen=True)
class Entry:
    path: str
    description: str
    line: int | None
    code: str  # the line's text; a squash can move the line in the very commit that adds the entry
    reason: str

    @property
    def identity(self) -> tuple[str, int | None]:
        return self.description, self.line


def _lines(data: bytes | None) -> list[str]:
    return [one_line(line) for line in decoded(data).removesuffix("\n").split("\n")] if data else []


def _entries(path: str, data: bytes | None) -> Iterator[Entry]:
    for section in sections(decoded(data)):
        number, fields = re.search(r"\d{1,9}", section.fields.get("line", "")), section.fields
        line = int(number[0]) if number else None
        yield Entry(path, section.heading, line, fields.get("code", ""), fields.get("reason", ""))


def follow(old: list[str], new: list[str], line: int, code: str = "") -> int | None:
    """Where line number `line` of `old` is in `new`; None if that code is gone."""
    index = line - 1
    if code:
        same = (i for i, text in enumerate(old) if text == code)
        index = min(same, key=lambda i: abs(i - line + 1), default=-1)
    if not 0 <= index < len(old):
        return None
    for before, after, size in SequenceMatcher(None, old, new).get_matching_blocks():
        if before <= index < before + size:
            return after + index - before + 1
    moved = old.count(old[index]) == new.count(old[index]) == 1
    return new.index(old[index]) + 1 if moved else None


class Register:
    """The exceptions as an agent at the tip would see them."""

    def __init__(self, standing: Standing, rules: Exceptions) -> None:
        self._standing, self._rules, self._objects = standing, rules, standing.repo.objects
        self._in_force = cache(self._in_force_for)

    def covering(self, finding: Finding) -> Entry | None:
        for entry, line in self._in_force(finding.file):
            alike = reads_alike(entry.description, finding.title)
            if line is None or finding.line is None:
                if alike:
                    return entry
            elif abs(line - finding.line) <= (_NEARBY if alike else 0):
                return entry
        return None

    def record(self, finding: Finding, reason: str, files: dict[str, bytes]) -> bool:
        """Add a dismissed finding to `files`. One that names no file of the project cannot be recorded."""
        source = _lines(self._source(finding.file))
        if not source:
            return False
        path = self._path(finding.dismissed, finding.file)
        parts = [decoded(files.get(path) or self._standing.read_path(path)).rstrip(), f"### {finding.title}"]
        line = finding.line if finding.line and 0 < finding.line <= len(source) else None
        parts += [f"**Line:** `{line}`"] if line else []
        parts += [f"**Reason:** {one_line(reason, 1000)}"]
        parts += [f"**Code:** `{source[line - 1]}`"] if line and source[line - 1] else []
        files[path] = "\n\n".join(filter(None, parts)).encode() + b"\n"
        return True

    def new(self) -> list[Entry]:
        """Those that the branch has added."""
        standing, found = self._standing, []
        carried = standing.carried()
        for path, old, new in self._objects.changes(standing.base_tree(), standing.tree):
            if new and path.startswith(self._rules.prefixes):
                before = carried.get(path, old)
                known = set(_entries(path, self._objects.blob(before.oid) if before else None))
                found += [
                    entry for entry in _entries(path, self._objects.blob(new.oid)) if entry not in known
                ]
        return found

    def _source(self, file: str) -> bytes | None:
        return self._objects.read(self._standing.tree, file) if PurePosixPath(file).name else None

    def _path(self, kind: str, file: str) -> str:
        return f"{self._rules.folder}/{kind}/{PurePosixPath(file).with_suffix('.md')}"

    def _in_force_for(self, file: str) -> list[tuple[Entry, int | None]]:
        """Each entry for `file` that has not lapsed, with its line as it is now."""
        now, found = _lines(self._source(file)), list[tuple[Entry, int | None]]()
        for path in (self._path(kind, file) for kind in self._rules.kinds if now):
            entries = list(_entries(path, self._standing.read_path(path)))
            origins = self._origins(path) if entries else {}
            for entry in entries:
                tree = origins.get(entry.identity) or self._objects.tree_of(
                    self._standing.session.state.start
                )
                if entry.line is None:
                    found.append((entry, None))
                elif line := follow(_lines(self._objects.read(tree, file)), now, entry.line, entry.code):
                    found.append((entry, line))
        return found

    def _origins(self, path: str) -> dict[tuple[str, int | None], str]:
        """For each committed entry, the files as they were when it was written."""
        standing, origins = self._standing, dict[tuple[str, int | None], str]()
        for commit in reversed(standing.repo.commits_touching(standing.tip, path)):
            tree = self._objects.tree_of(commit)
            present = (entry.identity for entry in _entries(path, self._objects.read(tree, path)))
            origins = {identity: origins.get(identity, tree) for identity in present}
        # An uncommitted entry speaks of the start, also once the branch has added to its file.
        own = standing.carried().get(path)
        start = self._objects.tree_of(standing.session.state.start)
        committed = {entry.identity for entry in _entries(path, self._objects.read(start, path))}
        for entry in _entries(path, self._objects.blob(own.oid) if own else None):
            if entry.identity not in committed:
                origins.pop(entry.identity, None)
        return origins

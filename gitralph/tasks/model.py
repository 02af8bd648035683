"""The one task model that every dialect is read into."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gitralph.config import Unit
from gitralph.errors import RalphError

MAX_BYTES = 10_000_000
MAX_TASKS = 20_000
MAX_BOXES = 200_000
RESERVED_IDS = frozenset({"repair"})
PREAMBLE_LIMIT = 4000
CONTEXT_LIMIT = 1500


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    summary: str
    line: int
    done: bool = False
    optional: bool = False
    body: str = ""
    context: str = ""
    tags: frozenset[str] = frozenset()
    files: tuple[str, ...] = ()
    verify: str | None = None
    commit: str | None = None
    after: tuple[str, ...] = ()
    priority: float | None = None

    @property
    def is_due(self) -> bool:
        """Required, and not ticked in the file."""
        return not self.done and not self.optional


@dataclass(frozen=True)
class LeftOut:
    line: int
    text: str
    why: str


class Edit(NamedTuple):
    """Put `text` in place of a range of characters."""

    start: int
    end: int
    text: str


@dataclass
class Draft:
    """A task as a reader found it: with its place in the text, but no settled id or order."""

    title: str
    summary: str
    line: int
    span: tuple[int, int]
    done: bool
    flip: list[Edit]  # turns it from done to open, or back
    own_id: str | None = None
    optional: bool = False
    body: str = ""
    context: str = ""
    tags: frozenset[str] = frozenset()
    files: tuple[str, ...] = ()
    verify: str | None = None
    commit: str | None = None
    priority: float | None = None
    needs: list[str] = field(default_factory=list)  # dependencies, as the file names them
    needs_only: bool = False  # its position implies nothing further
    batch: str | None = None  # neighbours in the same batch may run together
    group: float | None = None  # parallel_group


@dataclass(frozen=True)
class Label:
    """A box or heading that only groups the tasks at `members`."""

    own_id: str | None
    members: range
    done: bool = False
    flip: Edit | None = None


@dataclass(frozen=True)
class Slot:
    """Where a new task goes, and the text around its title there."""

    offset: int
    before: str = ""
    indent: str = ""
    after: str = ""


@dataclass
class Document:
    text: str
    dialect: str
    drafts: list[Draft]
    slot: Slot
    labels: list[Label] = field(default_factory=list)
    preamble: str = ""
    commands: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    separator: str | None = None  # between entries, where they are not whole lines (JSON)
    template: Mapping[str, object] | None = None  # the keys of a new JSON or YAML entry


@dataclass(frozen=True)
class TaskList:
    name: str
    data: bytes = field(repr=False)
    dialect: str
    tasks: tuple[Task, ...]
    by_id: Mapping[str, Task] = field(repr=False)
    preamble: str
    commands: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    # The rest is for this package alone.
    document: Document = field(repr=False, compare=False)
    unit: Unit | None = field(repr=False)
    by_rank: tuple[Task, ...] = field(repr=False)
    dependencies_first: tuple[Task, ...] = field(repr=False)

    @property
    def due(self) -> list[Task]:
        return [task for task in self.tasks if task.is_due]

    @property
    def ticked(self) -> set[str]:
        return {task.id for task in self.tasks if task.done}


def apply(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits):
        pieces += text[position:start], replacement
        position = end
    return "".join(pieces) + text[position:]


def line_end(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends none."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def too_large(name: str, what: str) -> RalphError:
    return RalphError(
        f"{name} is too large: {what}.",
        f"The limits are {MAX_BYTES // 10**6} MB, {MAX_TASKS:,} tasks and {MAX_BOXES:,} boxes. Split it.",
    )


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise too_large(name, f"it has {size:,} bytes")


def check_count(name: str, number: int, noun: str = "tasks") -> None:
    if number > MAX_TASKS:
        raise too_large(name, f"it has {number:,} {noun}")

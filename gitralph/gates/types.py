"""What goes into the checks, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gitralph.errors import RalphError
from gitralph.process import Supervision
from gitralph.session.records import Flag, Gate, GateRun
from gitralph.tasks import Task

Grade = Literal["proved", "unproved", "flagged", "referee", "failed"]


class SetupFailed(RalphError):
    """A workspace could not be prepared. The message ends with the command's output."""


@dataclass(frozen=True)
class Site:
    """How to run an agent or a gate in a prepared workspace."""

    env: dict[str, str]
    supervision: Supervision


@dataclass(frozen=True)
class Report:
    """`ok` says that nothing failed, and `empty` that no test ran."""

    ok: bool
    runs: list[GateRun]
    failure: str = ""
    empty: bool = False
    objection: str = ""  # what the commit-msg hook says against the squash's message


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A change from the tree `parent` to `tree`. Without a task, `asked` says what was wanted."""

    parent: str
    tree: str
    head: str
    base_tree: str
    gates: Sequence[Gate]
    task: Task | None = None
    asked: str = ""
    reason: str = ""
    message: str = ""
    owed: Sequence[str] = ()
    repair: bool = False


@dataclass(kw_only=True)
class Judgement:
    """For the grade `referee`, `feedback` is the question to put to the referee."""

    grade: Grade
    tree: str
    gates: list[Gate]
    feedback: str = ""
    tampered: bool = False
    runs: list[GateRun] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    owes: list[str] = field(default_factory=list)
    repays: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Concern:
    """Something that weakens the checks. A person must see a `grave` one; the referee settles the rest."""

    path: str
    what: str
    grave: bool = True


OUTPUT_CHARS = 6000

"""What a run tells its views. Events come from several threads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import time as now
from typing import Literal, NamedTuple

from gitralph.errors import ExitCode
from gitralph.session.records import Record, Spend


@dataclass(frozen=True)
class Opened:
    """A run is about to begin. `facts` is the banner: engine, gates, sandbox, limits."""

    session: str
    facts: list[tuple[str, str]]
    done: int
    total: int
    spend: Spend
    time: float = field(default_factory=now)
    kind: Literal["opened"] = "opened"


@dataclass(frozen=True)
class Began:
    number: int
    worker: int
    step: str
    task: str | None
    title: str
    attempt: int
    time: float
    kind: Literal["began"] = "began"

    @classmethod
    def of(cls, record: Record, title: str = "") -> "Began":
        what = record.step, record.task, title or record.title
        return cls(record.number, record.worker or 1, *what, record.attempt, record.started)


@dataclass(frozen=True)
class Activity:
    """What an iteration is doing now. Number 0 is the runner's own work: the first and the final gates."""

    number: int
    what: Literal["tool", "text", "gate", "queued"]
    text: str
    kind: Literal["activity"] = "activity"


@dataclass(frozen=True)
class Spent:
    """An iteration's cost so far."""

    number: int
    cost_usd: float
    kind: Literal["spent"] = "spent"


@dataclass(frozen=True)
class Waiting:
    number: int
    until: float
    why: str
    kind: Literal["waiting"] = "waiting"


@dataclass(frozen=True)
class Landed:
    record: Record
    done: int
    total: int
    spend: Spend
    kind: Literal["landed"] = "landed"


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Literal["notice"] = "notice"


class Suggestion(NamedTuple):
    command: str
    why: str


@dataclass(frozen=True)
class StepOutcome:
    step: str
    outcome: Literal["executed", "skipped", "pending"]
    iterations: int
    seconds: float
    cost_usd: float | None


@dataclass(frozen=True)
class Ending:
    """How a run ended, and the exact commands that go on from there."""

    code: ExitCode
    headline: str
    details: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    diff: str = ""
    wants: Literal["approval", "answer"] | None = None  # what a person at the terminal could give now
    steps: list[StepOutcome] = field(default_factory=list)
    stop_asked: bool = False  # no other session may follow this run
    kind: Literal["ending"] = "ending"


Event = Opened | Began | Activity | Spent | Waiting | Landed | Notice | Ending
Emit = Callable[[Event], None]

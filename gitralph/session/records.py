"""What a session stores. `docs/format.md` describes the same for readers of the state ref."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

SCHEMA_VERSION = 1

Proof = Literal["proved", "unproved", "flagged"]
GateStatus = Literal["passed", "failed", "timeout", "flaky"]
Result = Literal[
    "passed",
    "failed",
    "blocked",  # the agent asked a question
    "manual",  # the task needs a person's hands
    "conflict",  # it no longer fits on what landed meanwhile
    "interrupted",
    "approved",  # from here on, a person's doing: the step's work is accepted
    "returned",  # sent back with a comment
    "entered",  # the workflow was moved to this step
    "edited",  # a new version of an artifact
]


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Gate(Stored):
    """A command that must pass."""

    name: str
    command: str
    kind: Literal["test", "check", "pre-commit", "hook"] = "test"
    runner: str | None = None  # the test runner, where it can give a result for each test
    source: str = ""  # where it was found


class GateRun(Stored):
    name: str
    status: GateStatus
    seconds: float = 0
    cached: bool = False
    tests: int | None = None
    output: str = ""


class Flag(Stored):
    """A change to what the checks expect, which a person must see."""

    path: str
    what: str

    def __str__(self) -> str:
        return f"{self.path}: {self.what}"


class Finding(Stored):
    title: str
    severity: str = ""
    file: str = ""
    line: int | None = None
    detail: str = ""
    needs_person: bool = False
    group: str = ""  # findings that share it are fixed together
    dismissed: str = ""  # the kind of exception that it is, if it does not stand

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file

    def __str__(self) -> str:
        return f"{self.title} ({self.place})" if self.file else self.title


class Spend(Stored):
    """None means that no turn reported it."""

    turns: int = 0
    seconds: float = 0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def __add__(self, other: "Spend") -> "Spend":
        pairs = ((key, mine, getattr(other, key)) for key, mine in self)
        return Spend(**{key: theirs if mine is None else mine + (theirs or 0) for key, mine, theirs in pairs})


class Record(Stored):
    """One iteration. Written once and never changed."""

    number: int = 0  # until the ledger gives it one
    step: str
    result: Result
    task: str | None = None
    title: str = ""
    attempt: int = 1
    proof: Proof | None = None
    commit: str = ""
    by_hand: bool = False  # a person made the commit, and it was checked afterwards
    worker: int = 0
    engine: str = ""
    started: float = 0
    seconds: float = 0
    spend: Spend = Spend()
    summary: str = ""
    reason: str = ""
    question: str = ""
    feedback: str = ""  # why it was not accepted, or a person's comment
    tampered: bool = False
    verdict: str = ""
    findings: list[Finding] | None = None
    learnings: list[str] = []
    heard: int = 0  # messages up to this number were in its prompt
    gates: list[GateRun] = []
    flags: list[Flag] = []
    owes: list[str] = []
    repays: list[str] = []
    artifacts: dict[str, str] = {}  # name -> path in the project, or "" for the state ref
    before: str = ""  # fingerprints of the files and artifacts, to notice a stall or a cycle
    after: str = ""
    plan: bool = False  # it wrote a new version of the task list
    reopens: list[str] = []
    interim: bool = False  # it leaves the workflow where it was
    suggests: dict[str, str] = {}  # command -> its argument
    untracked: list[str] = []  # taken out of git, but not meant to be deleted
    notices: list[str] = []

    @property
    def grade(self) -> str:
        """How it went, in one word."""
        return self.proof or self.result

    @property
    def objection(self) -> str:
        """Why it was not accepted."""
        return "" if self.accepted else self.question or self.feedback or self.reason

    @property
    def accepted(self) -> bool:
        return self.result in ("passed", "approved", "returned", "entered", "edited")


class Started(Stored):
    """An iteration that has begun and has no commit on the branch yet."""

    step: str
    task: str | None = None
    title: str = ""
    attempt: int = 1
    time: float = 0
    parent: str = ""  # the commit that its work started from


class Message(Stored):
    number: int
    text: str
    task: str | None = None  # an answer, for that task's next turn


class Mark(Stored):
    """A person's word on one task."""

    skipped: bool = False
    voided: list[int] = []  # iterations that no longer count for it


class Options(Stored):
    """What `start` was told about the workflow."""

    first: str | None = None  # the step that it began at, if not the workflow's first
    stop_after: str | None = None
    skip: list[str] = []
    supplied: list[str] = []  # the steps that --use stands in for
    variables: dict[str, str] = {}


class State(Stored):
    schema_version: int = SCHEMA_VERSION
    name: str
    workflow: str
    goal: str = ""
    created: float = 0
    status: Literal["open", "merged", "applied", "cancelled"] = "open"
    start: str  # the commit that the branch started from
    base: str | None = None  # the branch to merge into; None after a start on a detached HEAD
    task_file: str | None = None  # the user's, from the checkout's root; absolute if it lies outside
    options: Options = Options()
    settings: dict[str, Any] = {}  # pinned: only what a file or a flag set
    file_settings: dict[str, Any] = {}  # what the files said at the last start, to notice changes
    gates: list[Gate] = []
    iterations: int = 0  # the last number that was given out
    granted: int = 0  # `iterations` at the last start: attempts count from here
    running: dict[int, Started] = {}
    spend: Spend = Spend()
    messages: list[Message] = []
    learnings: list[str] = []  # the latest; each record keeps its own
    marks: dict[str, Mark] = {}
    added: list[str] = []  # titles of the tasks that a person added, which no new plan may drop
    squash: str | None = None  # set before the base is moved to it

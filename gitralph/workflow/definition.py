"""What a workflow file says."""

import re
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from gitralph.config import ModelChoice, Strict
from gitralph.errors import RalphError

END, NEXT, ESCALATE = "end", "next", "escalate"
# The runner's own turns, which no workflow defines.
REFEREE, REPAIR = "referee", "repair"
FOLDER = "folder"  # the variable that holds a workflow's spec folder

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
PromptName = Annotated[str, Field(pattern=r"^([A-Za-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*$")]


class Route(Strict):
    """Where a verdict leads. After `max` times it leads to `exhausted` instead."""

    means: str = ""
    to: str = NEXT
    max: int | None = Field(default=None, ge=0)
    exhausted: str = ESCALATE
    findings: Literal["none", "some"] | None = None  # the runner gives this verdict when so many stand
    tasks: bool = False  # the turn's findings join the task list
    grouped: bool = False  # related ones as one task


class Trace(Strict):
    """Each id that matches `pattern` in the artifact `source` should be named by a task."""

    source: Name
    pattern: re.Pattern[str]


class Exceptions(Strict):
    """Where findings that were ruled out are recorded: FOLDER/KIND/, then the path of their source file."""

    folder: Name
    dismissals: dict[Name, str] = {}  # the kinds that a narrowing step may record, and what each means
    reserved: list[Name] = []  # those that only people record

    @property
    def kinds(self) -> list[str]:
        return [*self.dismissals, *self.reserved]

    @property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(f"{self.folder}/{kind}/" for kind in self.kinds)


class Step(ModelChoice):
    name: Name
    kind: Literal["write", "decide", "refine", "tasks"]
    character: Name | None = None
    voice: str = ""
    prompt: PromptName | None = None
    when: str | None = None
    next: str | None = None
    inputs: list[Name] = []
    outputs: dict[Name, str] = {}  # name -> path in the project, or "" for the state ref
    plan: Name | None = None  # the output that is the task list
    writes: list[str] = []  # patterns of further paths that it may change
    verdicts: dict[Name, Route] = {}
    max: int = Field(default=30, ge=1)  # turns of a refine step
    exhausted: str = NEXT  # where a refine step leads when it stops with findings left
    approve: bool = False
    suggests: list[Name] = []  # commands that its turn may suggest to the user
    aide: Name | None = None  # built-in code that wraps its turn, for what a template cannot say
    report: Name | None = None  # the output in which the runner lists the findings that stand
    narrows: Name | None = None  # the step from whose report it may remove findings
    trace: Trace | None = None

    @property
    def makes_tasks(self) -> bool:
        return bool(self.plan) or any(route.tasks for route in self.verdicts.values())

    @property
    def goes_by_findings(self) -> bool:
        return any(route.findings for route in self.verdicts.values())

    def verdict_for(self, findings: Sized) -> str:
        amount = "some" if findings else "none"
        return next(verdict for verdict, route in self.verdicts.items() if route.findings == amount)

    @property
    def prompt_name(self) -> str:
        return self.prompt or ("task" if self.kind == "tasks" else self.name)


class StartRule(Strict):
    step: Name
    when: str = "true"


class Workflow(Strict):
    description: str = ""
    subject: str = ""  # of the squash commit, for a session with no goal
    needs_goal: bool = False  # or an existing spec folder or task file in its place
    folders: list[str] = []  # where its spec folders lie
    carry: list[str] = []  # further paths that agents see even when uncommitted
    variables: dict[str, str] = {}
    start: list[StartRule] = []
    exceptions: Exceptions | None = None
    frozen: list[str] = []  # patterns of files that no turn changes once they exist
    steps: list[Step] = Field(min_length=1)
    _source: str = PrivateAttr("")

    def get(self, name: str) -> Step | None:
        return next((step for step in self.steps if name in (step.name, step.character)), None)

    def step(self, name: str) -> Step:
        if found := self.get(name):
            return found
        names = ", ".join(
            step.name + (f" ({step.character})" if step.character else "") for step in self.steps
        )
        raise RalphError(f"This workflow has no step {name!r}.", f"Its steps are {names}.")

    def freezes(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.frozen)

    def index(self, name: str) -> int:
        return len(self.steps) if name == END else self.steps.index(self.step(name))

    def resolve(self, step: Step, target: str = NEXT) -> str:
        """The name of the step that `target` means when leaving `step`, or END or ESCALATE."""
        if target == NEXT:
            later = self.steps[self.index(step.name) + 1 :]
            target = step.next or (later[0].name if later else END)
        return target if target in (END, ESCALATE) else self.step(target).name

    def past(self, skipped: Step) -> str:
        """What follows a skipped step. One that would lead back has changed nothing to look at again."""
        target = self.resolve(skipped)
        return END if self.index(target) < self.index(skipped.name) else target

    @property
    def writers(self) -> dict[str, Step]:
        """Each artifact, with the first step that writes it."""
        writers: dict[str, Step] = {}
        for step in self.steps:
            for name in step.outputs:
                writers.setdefault(name, step)
        return writers

    @property
    def tasks_step(self) -> Step | None:
        return next((step for step in self.steps if step.kind == "tasks"), None)

    @property
    def needs_tasks(self) -> bool:
        """Whether it works on a task list that none of its steps makes."""
        return self.tasks_step is not None and not any(step.makes_tasks for step in self.steps)

    def report_of(self, step: Step) -> str | None:
        return self.step(step.narrows).report if step.narrows else step.report

    def fault(self, step: Step, key: str, problem: str) -> RalphError:
        return self._fault(f"steps.{step.name}.{key}", problem)

    def _fault(self, key: str, problem: str, hint: str = "Correct it and try again.") -> RalphError:
        return RalphError(f"{self._source}: `{key}`: {problem.removesuffix('.')}.", hint)

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Name this file and `key` in any error that the block raises."""
        try:
            yield
        except RalphError as error:
            raise self._fault(key, error.message, error.hint) from None


def leaves_project(path: str) -> bool:
    return path.startswith("/") or not {"..", ".git"}.isdisjoint(PurePosixPath(path).parts)


def inside(path: str) -> str:
    """`path` in its plain form, unless it leaves the project."""
    if leaves_project(path):
        raise RalphError(f"{path} is not a path in the project.", "Give one that lies in this checkout.")
    return str(PurePosixPath(path))

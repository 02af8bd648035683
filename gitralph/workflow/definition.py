"""What a workflow file says, checked before anything runs."""

import re
from collections.abc import Collection, Iterator, Sized
from contextlib import contextmanager
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from gitralph.config import ModelChoice, Strict, read_toml, validate
from gitralph.errors import RalphError
from gitralph.resources import PROJECT_FOLDER, TEMPLATES

END, NEXT, ESCALATE = "end", "next", "escalate"
# The runner's own turns, which no workflow defines.
REFEREE, REPAIR = "referee", "repair"
_RESERVED = {END, NEXT, ESCALATE, REFEREE, REPAIR}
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


def inside(path: str) -> str:
    """`path` in its plain form, unless it leaves the project."""
    if path.startswith("/") or {"..", ".git"} & set(PurePosixPath(path).parts):
        raise RalphError(f"{path} is not a path in the project.", "Give one that lies in this checkout.")
    return str(PurePosixPath(path))


def _files(checkout: Path) -> dict[str, Path]:
    folders = (TEMPLATES / "workflows", checkout / PROJECT_FOLDER / "workflows")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def default_for(given: Literal["goal", "file"]) -> str:
    return str(read_toml(TEMPLATES / "defaults.toml")[given])


def load(checkout: Path, name: str) -> Workflow:
    files = _files(checkout)
    if name not in files:
        hint = f"Choose one of {', '.join(files)}, or write {PROJECT_FOLDER}/workflows/NAME.toml."
        raise RalphError(f"There is no workflow named {name!r}.", hint)
    source = str(files[name])
    workflow = validate(Workflow, read_toml(files[name]).unwrap(), source)
    workflow._source = source
    for step in workflow.steps:
        for key, problem in _faults(workflow, step):
            raise workflow.fault(step, key, problem)
    for index, rule in enumerate(workflow.start):
        with workflow.blaming(f"start.{index}.step"):
            workflow.step(rule.step)
    for key, paths in (("carry", workflow.carry), ("folders", workflow.folders)):
        with workflow.blaming(key):
            paths[:] = map(inside, paths)
    _require_bounded(workflow)
    return workflow


def _targets(step: Step) -> Iterator[tuple[str, str]]:
    yield "next", step.next or END
    yield "exhausted", step.exhausted
    for verdict, route in step.verdicts.items():
        yield f"verdicts.{verdict}.to", route.to
        yield f"verdicts.{verdict}.exhausted", route.exhausted


def _faults(workflow: Workflow, step: Step) -> Iterator[tuple[str, str]]:
    for key, name in (("name", step.name), ("character", step.character)):
        if name and (name in _RESERVED or workflow.get(name) is not step):
            yield key, f"the name {name!r} is taken"
    for key, target in _targets(step):
        special = (END,) if key == "next" else (END, NEXT, ESCALATE)
        if target not in special and not workflow.get(target):
            yield key, f"there is no step {target!r}"
    if (step.kind == "decide") != bool(step.verdicts):
        yield "verdicts", "a decide step needs verdicts, and no other kind takes them"
    if step.kind == "decide" and step.writes:
        yield "writes", "a step that judges cannot change code"
    if step.kind == "write" and not step.outputs:
        yield "outputs", "a write step needs at least one"
    if step.kind == "refine" and not (step.outputs or step.writes):
        yield "outputs", "a refine step needs outputs or writes to work on"
    if step.kind == "tasks" and (step.outputs or step.writes or step.approve):
        yield "kind", "a tasks step takes no outputs, writes or approve"
    for key, name in (("plan", step.plan), ("report", step.report)):
        if name and name not in step.outputs:
            yield key, f"{name!r} is not among its outputs"
    read = {"inputs": step.inputs, "trace.source": [step.trace.source] if step.trace else []}
    for key, name in ((key, name) for key, names in read.items() for name in names):
        if not any(name in other.outputs for other in workflow.steps):
            yield key, f"no step writes {name!r}"
    if any(route.tasks for route in step.verdicts.values()) and not workflow.tasks_step:
        yield "verdicts", "no step would work on its tasks"
    amounts = sorted(str(route.findings) for route in step.verdicts.values())
    if (step.goes_by_findings or step.narrows or step.report) and amounts != ["none", "some"]:
        yield (
            "verdicts",
            'it needs one verdict with `findings = "none"`, one with `findings = "some"`, and no other',
        )
    if step.narrows and not ((narrowed := workflow.get(step.narrows)) and narrowed.report):
        yield "narrows", f"there is no step {step.narrows!r} with a `report`"


def unbounded_cycle(workflow: Workflow, skipped: Collection[str] = ()) -> list[str]:
    """Steps that lead back to themselves without a route that has a bound, if there are any."""
    graph = {}
    for step in workflow.steps:
        targets = [route.to if route.max is None else route.exhausted for route in step.verdicts.values()]
        targets += [NEXT] if step.when or not step.verdicts else []
        targets += [step.exhausted] if step.kind == "refine" else []
        leads_to = {workflow.resolve(step, target) for target in targets}
        graph[step.name] = {workflow.past(step)} if step.name in skipped else leads_to
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _require_bounded(workflow: Workflow) -> None:
    if cycle := unbounded_cycle(workflow):
        blamed = next((step for step in map(workflow.step, cycle) if step.verdicts), workflow.step(cycle[0]))
        problem = f"the cycle {' -> '.join(cycle)} has no bound; give a verdict on it a `max`"
        raise workflow.fault(blamed, "verdicts" if blamed.verdicts else "next", problem)

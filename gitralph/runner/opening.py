"""What `start` was asked, and which session that means. Nothing here writes."""

import os
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from gitralph import config, tasks
from gitralph.config import Settings, Values
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.intake import spec_folder, stored_path
from gitralph.session.address import Address, check_name, current_name
from gitralph.session.records import Options, State
from gitralph.session.store import Session
from gitralph.tasks import TaskList
from gitralph.text import slug
from gitralph.workflow import definition, plans
from gitralph.workflow.definition import Workflow
from gitralph.workflow.templates import fill

FOR_A_GOAL, FOR_A_FILE = "springfield", "prd"


@dataclass(frozen=True)
class StartRequest:
    goal: str = ""
    prd: Path | None = None
    name: str | None = None
    workflow: str | None = None
    flags: Values = field(default_factory=dict)  # settings from the command line
    first: str | None = None
    stop_after: str | None = None
    skip: tuple[str, ...] = ()
    use: dict[str, Path] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Opening:
    """A session as it will be once this start has been written."""

    address: Address
    state: State
    is_new: bool
    workflow: Workflow
    settings: Settings
    task_list: TaskList | None  # the user's file, as it is now
    first: str | None  # where --from moves an existing session
    supplied: dict[str, bytes]
    follows: State | None  # the closed session that had this name
    keeps_gates: bool


def prepare(repo: Repo, request: StartRequest) -> Opening:
    if os.environ.get("RALPH_SESSION"):
        raise RalphError(
            "This is a turn of a git ralph session, which starts no other.", "Do the task itself."
        )
    repo.require_usable()
    address, old, follows, task_file = _choose(repo, request)
    name = request.workflow or (
        old.workflow if old else FOR_A_GOAL if request.goal and not request.prd else FOR_A_FILE
    )
    workflow = definition.load(repo.root, name)
    state = old.model_copy(deep=True) if old else _new_state(address, request, name, workflow, task_file)
    settings = _pin_settings(repo, state, request.flags, resumed=old is not None)
    first = _set_options(state, request, workflow, resumed=old is not None)
    file = repo.root / state.task_file if state.task_file else None
    task_list = (
        plans.read(tasks.load(file), str(state.task_file), settings) if file and file.exists() else None
    )
    supplied = {_suppliable(workflow, step): tasks.load(path) for step, path in request.use.items()}
    keeps_gates = bool(
        old and all(old.settings.get(k) == state.settings.get(k) for k in ("test_cmd", "no_tests"))
    )
    return Opening(
        address, state, old is None, workflow, settings, task_list, first, supplied, follows, keeps_gates
    )


def _choose(repo: Repo, request: StartRequest) -> tuple[Address, State | None, State | None, str | None]:
    """The session's address, its state if it is open, the closed one before it, and the task file."""
    if request.name is not None:
        check_name(repo, request.name)
    if not request.goal and not request.prd:
        name = request.name or current_name(repo)
        state = _stored(Address(repo, name)) if name else None
        if state and state.status == "open" and request.workflow in (None, state.workflow):
            return Address(repo, state.name), state, None, state.task_file
    task_file = None
    if request.prd or (
        not request.goal and definition.load(repo.root, request.workflow or FOR_A_FILE).needs_tasks
    ):
        task_file = stored_path(repo, tasks.locate(repo.root, request.prd))
    stem = request.name or _default_name(request, task_file)
    closed = None
    for number in count(1):
        address = Address(repo, stem if number == 1 else f"{stem}-{number}")
        state = _stored(address)
        if state is None:
            break
        same = (state.task_file == task_file or not task_file) and request.goal in ("", state.goal)
        same = same and request.workflow in (None, state.workflow)
        if state.status == "open" and same:
            return address, state, None, task_file
        if state.status == "open" and request.name:
            raise RalphError(f"Session {address.name} is open, on other work.", "Choose another --name.")
        closed = state if same else closed
    _require_free(address)
    return address, None, closed, task_file


def _stored(address: Address) -> State | None:
    return Session(address).state if address.exists() else None


def _default_name(request: StartRequest, task_file: str | None) -> str:
    if task_file:
        return slug(PurePosixPath(spec_folder(task_file) or PurePosixPath(task_file).stem).name) or "tasks"
    return slug(request.goal) or request.workflow or "goal"


def _require_free(address: Address) -> None:
    refs = address.repo.refs
    for ref in (
        ["refs/heads/ralph"]
        if refs.get("refs/heads/ralph")
        else refs.under(address.branch, address.namespace)
    ):
        branch = ref.removeprefix("refs/heads/")
        hint = "Rename it with `git branch -m`, choose another --name, or `git ralph fetch` its session."
        raise RalphError(f"{branch} exists, and is in the way of a session called {address.name}.", hint)


def _new_state(
    address: Address, request: StartRequest, name: str, workflow: Workflow, task_file: str | None
) -> State:
    repo = address.repo
    if unknown := set(request.variables) - set(workflow.variables):
        known = ", ".join(workflow.variables) or "none"
        raise RalphError(f"The workflow {name} has no variable {min(unknown)!r}.", f"It has: {known}.")
    variables: dict[str, str] = {}
    for key, template in workflow.variables.items():
        values = {"name": address.name, "goal": request.goal, "vars": variables}
        variables[key] = (
            request.variables[key] if key in request.variables else fill(template, values, check=True)
        )
    return State(
        name=address.name,
        workflow=name,
        goal=request.goal,
        created=time.time(),
        start=repo.head() or "",
        base=repo.current_branch(),
        task_file=task_file,
        options=Options(variables=variables),
    )


def _pin_settings(repo: Repo, state: State, flags: Values, *, resumed: bool) -> Settings:
    """Pinned settings stay, but for those that the user has changed in a file or gives as a flag."""
    files, seen = config.file_values(repo.root), state.file_settings
    kept = {key: value for key, value in state.settings.items() if files.get(key) == seen.get(key)}
    changed = {key: value for key, value in files.items() if value != seen.get(key)}
    values = config.overlay(config.overlay(kept, changed), flags)
    if resumed and values.get("unit") != state.settings.get("unit"):
        raise RalphError(
            "A session cannot change what one task is.", "Start another with --name, or drop --unit."
        )
    config.validate(Settings, flags, "The command line")
    state.settings, state.file_settings = values, files
    return config.validate(Settings, values, f"The settings of session {state.name}")


def _set_options(state: State, request: StartRequest, workflow: Workflow, *, resumed: bool) -> str | None:
    first, last = (workflow.step(name).name if name else None for name in (request.first, request.stop_after))
    if first and last and workflow.index(first) > workflow.index(last):
        raise RalphError(f"--from {first} comes after --stop-after {last}.", "Swap them, or drop one.")
    options = state.options
    options.stop_after = last
    options.skip = [workflow.step(name).name for name in request.skip] or options.skip
    options.skip = [name for name in options.skip if name != first]
    if not resumed:
        options.first = first or options.first
    return first if resumed else None


def _suppliable(workflow: Workflow, name: str) -> str:
    step = workflow.step(name)
    if step.kind != "write" or len(step.outputs) != 1:
        raise RalphError(
            f"--use cannot stand in for the step {step.name}.", "It takes a step that writes one document."
        )
    return step.name

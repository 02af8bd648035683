"""What `start` was asked, and which session that means. Nothing here writes."""

import os
import time
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

from gitralph import config, tasks
from gitralph.config import Settings, Values
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.starting.intake import is_another_branchs, spec_folder, stored_path
from gitralph.session.address import Address, check_name, current_name
from gitralph.session.memo import files_seen
from gitralph.session.records import Options, State
from gitralph.session.store import Session
from gitralph.tasks import TaskList
from gitralph.text import slug
from gitralph.workflow import definition, plans, supplies
from gitralph.workflow.definition import FOLDER, Workflow, inside
from gitralph.workflow.outset import Outset, is_label
from gitralph.workflow.standing import Standing, template_values
from gitralph.workflow.templates import fill

_GATE_SETTINGS = ("test_cmd", "no_tests", "commit_hooks")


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
    base: str | None = None  # the branch or commit that a new session starts from, in place of HEAD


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


@dataclass(frozen=True)
class _Choice:
    address: Address
    state: State
    is_new: bool
    follows: State | None = None


def prepare(repo: Repo, request: StartRequest) -> Opening:
    if os.environ.get("RALPH_SESSION"):
        raise RalphError(
            "This is a turn of a git ralph session, which starts no other.", "Do the task itself."
        )
    repo.require_usable()
    choice = _choose(repo, request)
    address, state, resumed = choice.address, choice.state.model_copy(deep=True), not choice.is_new
    if resumed and not request.name and is_another_branchs(repo, state):
        base = str(state.base).removeprefix("refs/heads/")
        raise RalphError(
            f"Session {state.name} is open on the {state.task_file} of {base}, and this branch has another.",
            f"Resume it with `--name {state.name}`, or start on this one with `--name NEW`.",
        )
    workflow = definition.load(repo.root, state.workflow)
    settings = _pin_settings(repo, state, request.flags, resumed=resumed)
    file = repo.root / state.task_file if state.task_file else None
    task_list = (
        plans.read(tasks.load(file), str(state.task_file), settings) if file and file.exists() else None
    )
    if not resumed:
        outset = Outset(repo, workflow, state.start)
        state.options.first = outset.first_step(state.name, state.goal, state.options.variables, task_list)
    first = _set_options(state, request, workflow, resumed=resumed)
    supplied = supplies.from_files(workflow, request.use, settings)
    if not resumed:
        state.options.supplied = list(supplied)
        supplied |= _check_new(repo, state, workflow, settings, has_tasks=task_list is not None)
    elif first or supplied:
        supplied |= _check_resumed(Standing(Session(address), workflow), state.options, first, supplied)
    pinned = choice.state.settings
    keeps_gates = resumed and all(pinned.get(k) == state.settings.get(k) for k in _GATE_SETTINGS)
    follows = None if request.first else choice.follows  # naming a step asks for it to be done again
    return Opening(
        address, state, choice.is_new, workflow, settings, task_list, first, supplied, follows, keeps_gates
    )


def _choose(repo: Repo, request: StartRequest) -> _Choice:
    if request.name is not None:
        check_name(repo, request.name)
    if not request.goal and not request.prd and FOLDER not in request.variables:
        name = request.name or current_name(repo)
        state = _stored(Address(repo, name)) if name else None
        if state and state.status == "open" and request.workflow in (None, state.workflow):
            return _Choice(Address(repo, state.name), state, is_new=False)
    kind = request.workflow or definition.default_for("goal" if request.goal and not request.prd else "file")
    start, base = _starting_point(repo, request.base)
    outset = Outset(repo, definition.load(repo.root, kind), start)
    folder = _existing_folder(outset, request)
    task_file = _task_file(outset, request, folder)
    if folder and is_label(request.goal, folder):
        request = replace(request, goal="")  # it only named the folder
    stem = request.name or _default_name(request, task_file, folder)
    closed = None
    for number in count(1):
        address = Address(repo, stem if number == 1 else f"{stem}-{number}")
        state = _stored(address)
        if state is None:
            break
        same = _is_same_work(state, request, task_file, folder)
        if state.status == "open" and same:
            return _Choice(address, state, is_new=False)
        if state.status == "open" and request.name:
            raise RalphError(f"Session {address.name} is open, on other work.", "Choose another --name.")
        closed = state if same else closed
    _require_free(address)
    if outset.workflow.needs_goal and not (request.goal or folder or task_file):
        found = ", ".join(outset.spec_folders()[-10:])
        hint = f'Give one: `git ralph start --workflow {kind} "GOAL"`.'
        hint += f" Or name a spec folder with --prd: {found}." if found else ""
        raise RalphError(f"The workflow {kind} needs a goal.", hint)
    given = request.variables | ({FOLDER: folder} if folder else {})
    variables = outset.variables(address.name, request.goal, given)
    if FOLDER in variables and not folder:  # the one that it chose may exist after all
        task_file = _task_file(outset, request, inside(variables[FOLDER]))
    state = State(
        name=address.name,
        workflow=kind,
        goal=request.goal,
        created=time.time(),
        start=start,
        base=base,
        task_file=task_file,
        options=Options(variables=variables),
    )
    return _Choice(address, state, is_new=True, follows=closed)


def _is_same_work(state: State, request: StartRequest, task_file: str | None, folder: str | None) -> bool:
    if request.workflow not in (None, state.workflow):
        return False
    if folder:
        return state.options.variables.get(FOLDER) == folder
    return task_file in (None, state.task_file) and request.goal in ("", state.goal)


def _starting_point(repo: Repo, base: str | None) -> tuple[str, str | None]:
    """The commit to start from, and the branch to merge into."""
    if base is None:
        return repo.head() or "", repo.current_branch()
    branch = f"refs/heads/{base.removeprefix('refs/heads/')}"
    if repo.is_ref_name(branch) and (tip := repo.refs.get(branch)):
        return tip, branch
    if commit := repo.refs.get(f"{base}^{{commit}}"):
        return commit, repo.current_branch()
    raise RalphError(f"There is no branch or commit {base!r} to start from.", "See `git branch`.")


def _existing_folder(outset: Outset, request: StartRequest) -> str | None:
    """The spec folder that the request names, for a workflow that works in one."""
    repo = outset.repo
    if FOLDER not in outset.workflow.variables:
        return None
    if FOLDER in request.variables:
        return inside(request.variables[FOLDER])
    if request.prd:
        place = request.prd if request.prd.is_dir() else tasks.locate(repo.root, request.prd).parent
        if (folder := inside(stored_path(repo, place))) == ".":
            raise RalphError(f"{request.prd} is in no spec folder.", "Name the folder, or drop --workflow.")
        return folder
    if request.name or request.goal:
        return next(filter(None, map(outset.folder_named, filter(None, (request.name, request.goal)))), None)
    known = outset.spec_folders()
    of_branch = outset.folder_named(PurePosixPath(repo.current_branch() or "HEAD").name)
    return of_branch or (known[0] if len(known) == 1 else None)


def _task_file(outset: Outset, request: StartRequest, folder: str | None) -> str | None:
    root = outset.repo.root
    if folder:
        return f"{folder}/tasks.md" if (root / folder / "tasks.md").is_file() else None
    if request.prd or (not request.goal and outset.workflow.needs_tasks):
        return stored_path(outset.repo, tasks.locate(root, request.prd))
    return None


def _stored(address: Address) -> State | None:
    return Session(address).state if address.exists() else None


def _default_name(request: StartRequest, task_file: str | None, folder: str | None) -> str:
    if folder:
        return slug(request.goal) or slug(PurePosixPath(folder).name) or "spec"
    if task_file:
        return slug(PurePosixPath(spec_folder(task_file) or PurePosixPath(task_file).stem).name) or "tasks"
    return slug(request.goal) or request.workflow or "goal"


def _require_free(address: Address) -> None:
    refs, name = address.repo.refs, address.name
    parent = ["refs/heads/ralph"] if refs.get("refs/heads/ralph") else []
    for ref in [*parent, *refs.under(address.branch, address.namespace)]:
        hint = "Rename it with `git branch -m`, choose another --name, or `git ralph fetch` its session."
        raise RalphError(
            f"{ref.removeprefix('refs/heads/')} exists, and is in the way of session {name}.", hint
        )
    for ref in refs.under(f"refs/remotes/*/{address.short_branch}"):
        hint = "Get it with `git ralph fetch` and go on from there, or choose another --name."
        raise RalphError(f"{ref.split('/')[2]} already has a session called {name}.", hint)


def _pin_settings(repo: Repo, state: State, flags: Values, *, resumed: bool) -> Settings:
    """Pinned settings stay, but for those that the user has changed in a file or gives as a flag."""
    own = files_seen(Address(repo, state.name), state)
    files, seen = config.file_values(repo.root), own.settings if own else state.file_settings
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
    if unknown := set(request.variables) - set(workflow.variables):
        known = ", ".join(workflow.variables) or "none"
        raise RalphError(
            f"The workflow {state.workflow} has no variable {min(unknown)!r}.", f"It has: {known}."
        )
    options = state.options
    options.variables |= {key: value for key, value in request.variables.items() if key != FOLDER}
    options.stop_after = last
    options.skip = [workflow.step(name).name for name in request.skip] or options.skip
    options.skip = [name for name in options.skip if name != first]
    if cycle := definition.unbounded_cycle(workflow, options.skip):
        raise RalphError(
            f"With --skip, nothing would end {' -> '.join(cycle)}.", "Use --from or --stop-after."
        )
    if not resumed:
        options.first = first or options.first
    return first if resumed else None


def _check_new(
    repo: Repo, state: State, workflow: Workflow, settings: Settings, *, has_tasks: bool
) -> dict[str, bytes]:
    def artifact(name: str) -> bytes | None:
        template = next(step.outputs[name] for step in workflow.steps if name in step.outputs)
        file = repo.root / fill(template, template_values(workflow, state, settings, [], lambda path: False))
        return tasks.load(file) if file.is_file() else None

    first = workflow.step(state.options.first or workflow.steps[0].name)
    return supplies.for_slice(supplies.Slice(workflow, state.options, first, has_tasks, artifact))


def _check_resumed(
    standing: Standing, options: Options, first: str | None, supplied: dict[str, bytes]
) -> dict[str, bytes]:
    workflow, values = standing.workflow, standing.template_values()
    for step, data in supplied.items():
        again = first and workflow.index(first) <= workflow.index(step)
        if values["turns"][step] and not again and standing.session.read(f"supplied/{step}") != data:
            hint = f"Replace its document with `git ralph edit {step} --file FILE`."
            raise RalphError(f"--use comes too late: the step {step} has run.", hint)
    if not first:
        return {}
    part = supplies.Slice(workflow, options, workflow.step(first), bool(standing.plan), standing.artifact)
    return supplies.for_slice(part)

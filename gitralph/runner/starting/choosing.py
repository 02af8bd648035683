"""What `start` was asked, and which session that means. Nothing here writes."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from gitralph import tasks
from gitralph.config import Values
from gitralph.errors import RalphError
from gitralph.git import Repo, short_name
from gitralph.session.address import Address, check_name, current_name
from gitralph.session.records import Options, State
from gitralph.session.store import stored_state
from gitralph.text import numbered, slug
from gitralph.workflow import loading
from gitralph.workflow.carrying import spec_folder
from gitralph.workflow.definition import FOLDER, inside
from gitralph.workflow.intake import stored_path
from gitralph.workflow.outset import Outset, is_label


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
class Choice:
    address: Address
    state: State
    is_new: bool
    follows: State | None = None


def choose(repo: Repo, request: StartRequest) -> Choice:
    if request.name is not None:
        check_name(repo, request.name)
    if not request.goal and not request.prd and FOLDER not in request.variables:
        state = stored_state(repo, request.name or current_name(repo))
        if state and state.status == "open" and request.workflow in (None, state.workflow):
            return Choice(Address(repo, state.name), state, is_new=False)
    kind = request.workflow or loading.default_for("goal" if request.goal and not request.prd else "file")
    start, base = _starting_point(repo, request.base)
    outset = Outset(repo, loading.load(repo.root, kind), start)
    folder = _existing_folder(outset, request)
    task_file = _task_file(outset, request, folder)
    if folder and is_label(request.goal, folder):
        request = replace(request, goal="")  # it only named the folder
    stem = request.name or _default_name(request, task_file, folder)
    closed = None
    for candidate in numbered(stem):
        address = Address(repo, candidate)
        state = stored_state(repo, candidate)
        if state is None:
            break
        same = _is_same_work(state, request, task_file, folder)
        if state.status == "open" and same:
            return Choice(address, state, is_new=False)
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
    return Choice(address, state, is_new=True, follows=closed)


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
    branch = f"refs/heads/{short_name(base)}"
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


def _default_name(request: StartRequest, task_file: str | None, folder: str | None) -> str:
    if folder:
        return slug(request.goal) or slug(PurePosixPath(folder).name) or "spec"
    if task_file:
        return slug(PurePosixPath(spec_folder(task_file) or PurePosixPath(task_file).stem).name) or "tasks"
    return slug(request.goal) or request.workflow or "goal"


def _require_free(address: Address) -> None:
    refs, name = address.repo.refs, address.name
    if refs.get("refs/heads/ralph"):
        hint = "Rename it: `git branch -m ralph NEW`."
        raise RalphError("A branch named ralph is in the way of every branch under ralph/.", hint)
    for ref in refs.under(address.branch, address.namespace):
        hint = "Rename it with `git branch -m`, choose another --name, or `git ralph fetch` its session."
        raise RalphError(f"{short_name(ref)} exists, and is in the way of session {name}.", hint)
    for ref in refs.under(f"refs/remotes/*/{address.short_branch}"):
        hint = "Get it with `git ralph fetch` and go on from there, or choose another --name."
        raise RalphError(f"{ref.split('/')[2]} already has a session called {name}.", hint)

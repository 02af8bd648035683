"""Taking the user's task file and its spec folder into a session, committed or not."""

import filecmp
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gitralph import tasks
from gitralph.git import Repo
from gitralph.git.checkout import Checkout
from gitralph.session.memo import files_seen
from gitralph.session.records import State
from gitralph.session.store import Draft
from gitralph.tasks import Task
from gitralph.text import at_most, one_line
from gitralph.workflow import plans
from gitralph.workflow.definition import FOLDER, inside
from gitralph.workflow.plans import Plan
from gitralph.workflow.standing import Standing
from gitralph.workflow.supplies import TASK_LIST

_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_CONTRACTS = (".json", ".yaml", ".yml", ".graphql", ".proto", ".feature")  # never carried if ignored
_SPEC_HOMES = frozenset({"specs", ".specify", ".kiro", "openspec"})
_SPEC_DOCUMENTS = (
    "spec",
    "plan",
    "requirements",
    "design",
    "research",
    "data-model",
    "quickstart",
    "proposal",
)
_CARRIED_FILES = 200
_CARRIED_BYTES = 1_000_000


def stored_path(repo: Repo, file: Path) -> str:
    """From the checkout's root; absolute for a file outside it, or in a submodule."""
    file = file.resolve()
    owner = next(
        (folder for folder in file.parents if folder == repo.root or (folder / ".git").exists()), None
    )
    return (file.relative_to(repo.root) if owner == repo.root else file).as_posix()


def spec_folder(task_file: str) -> str | None:
    """The folder of documents that a task file belongs to, where the layout says that there is one."""
    path = PurePosixPath(task_file)
    in_folder = not path.is_absolute() and len(path.parts) > 1
    return str(path.parent) if in_folder and path.name.lower() == "tasks.md" else None


def session_folder(state: State) -> str | None:
    return state.options.variables.get(FOLDER) or (spec_folder(state.task_file) if state.task_file else None)


def _spec_places(state: State) -> list[str]:
    """What is carried is pushed, and a folder such as `docs` may hold anything beside its tasks.md."""
    if not (folder := session_folder(state)):
        return []
    if FOLDER in state.options.variables or _SPEC_HOMES.intersection(PurePosixPath(folder).parts[:-1]):
        return [folder]
    return [f"{folder}/{name}.md" for name in _SPEC_DOCUMENTS]


def is_prose(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _PROSE


def is_another_branchs(repo: Repo, state: State) -> bool:
    """Whether the task file in the checkout is that of a branch other than the session's base."""
    if not state.task_file or not state.base or repo.current_branch() == state.base:
        return False
    elsewhere, own = Checkout.of_branch(repo, state.base), repo.root / state.task_file
    if elsewhere and own.is_file():  # each worktree has uncommitted files of its own
        theirs = elsewhere.path / state.task_file
        return not (theirs.is_file() and filecmp.cmp(own, theirs, shallow=False))
    here, on_base = (repo.refs.get(f"{commit}:{state.task_file}") for commit in (repo.head(), state.base))
    return here != on_base and here != repo.refs.get(f"{state.start}:{state.task_file}")


def take_in(standing: Standing, draft: Draft) -> None:
    """Add to `draft` what changed in the user's files since the session last looked."""
    task_file = draft.state.task_file
    if not (standing.plan and is_another_branchs(standing.repo, draft.state)):
        for path in (*_spec_places(draft.state), *standing.workflow.carry):
            _carry(standing, draft, inside(path))
        if task_file and (standing.repo.root / task_file).is_file():
            _take_tasks(standing, draft, task_file)
    if isinstance(data := draft.files.pop(f"supplied/{TASK_LIST}", None), bytes):
        draft.files |= Plan(plans.USERS_FILE, None, plans.read(data, "tasks.md", standing.settings)).files()


def dropped(standing: Standing, was_open: Sequence[Task]) -> str:
    """Names the open tasks that the list no longer has, if any."""
    known = standing.plan.tasks.by_id if standing.plan else {}
    gone = [one_line(task.title, 60) for task in was_open if task.id not in known]
    return f"No longer tasks: {'; '.join(at_most(10, gone))}." if gone else ""


def _take_tasks(standing: Standing, draft: Draft, task_file: str) -> None:
    session = standing.session
    now = session.secrets.scrub(tasks.load(standing.repo.root / task_file))
    before = session.read(plans.SOURCE)
    own = files_seen(session.address, session.state)
    if now in (before, own and own.tasks):
        return
    before = (own and own.tasks) or before
    path = None if Path(task_file).is_absolute() else task_file
    old = (
        standing.plan
        if standing.plan and standing.plan.path == path
        else plans.load(session, plans.USERS_FILE)
    )
    if old and before is not None and old.tasks.data != before:
        # Read alone first, so that a fault is reported at its line in the user's file.
        plans.read(now, task_file, standing.settings)
        data = tasks.merge(before, old.tasks.data, now, task_file, unit=old.tasks.unit)
    else:
        data = now
    task_list = plans.successor(session, old.tasks if old else None, data, task_file)
    draft.files |= {
        **Plan(old.origin if old else plans.USERS_FILE, path, task_list).files(),
        plans.SOURCE: now,
    }


def _carry(standing: Standing, draft: Draft, place: str) -> None:
    """Take in the uncommitted files at `place`, which is a folder or one file."""
    repo, objects = standing.repo, standing.repo.objects
    start, top, room = objects.tree_of(draft.state.start), repo.root / place, _CARRIED_FILES
    fetched = files_seen(standing.session.address, draft.state)
    for file in filter(_is_document, [top, *sorted(top.rglob("*"))]):
        path, data = file.relative_to(repo.root).as_posix(), file.read_bytes()
        committed = objects.entry(start, path)
        # Once the branch has its own version, the two are merged at the finish.
        if path == draft.state.task_file or objects.entry(standing.tree, path) != committed:
            continue
        if data == objects.read(start, path):
            if not fetched:  # else what is carried may be another machine's edit, which we never had
                draft.files[f"carried/{path}"] = None
        elif room and (is_prose(path) or not repo.is_ignored(path)):
            room -= 1
            entry = repo.store_file(path, standing.session.secrets.scrub(data))
            draft.files[f"carried/{path}"] = None if committed and committed.oid == entry.oid else entry


def _is_document(file: Path) -> bool:
    plain = file.is_file() and not file.is_symlink() and file.suffix.lower() in (*_PROSE, *_CONTRACTS)
    return plain and file.stat().st_size <= _CARRIED_BYTES

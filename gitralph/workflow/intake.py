"""Taking the user's task file into a session, committed or not."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from gitralph import tasks
from gitralph.git import Repo
from gitralph.git.checkout import Checkout
from gitralph.session.memo import files_seen
from gitralph.session.records import State
from gitralph.session.store import Draft
from gitralph.tasks import Task
from gitralph.text import at_most, one_line
from gitralph.workflow import plans
from gitralph.workflow.carrying import carry
from gitralph.workflow.plans import Plan
from gitralph.workflow.standing import Standing
from gitralph.workflow.supplies import TASK_LIST


def stored_path(repo: Repo, file: Path) -> str:
    """From the checkout's root; absolute for a file outside it, or in a submodule."""
    file = file.resolve()
    owner = next(
        (folder for folder in file.parents if folder == repo.root or (folder / ".git").exists()), None
    )
    return (file.relative_to(repo.root) if owner == repo.root else file).as_posix()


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
        carry(standing, draft)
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

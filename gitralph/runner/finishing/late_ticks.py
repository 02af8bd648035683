"""Ticks for an untracked task file that was away at the finish, as in a stash."""

from gitralph import tasks
from gitralph.files import write_file
from gitralph.runner.finishing import squash
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.workflow import plans
from gitralph.workflow.standing import Standing

_MARK = "unticked"


def owe(address: Address) -> None:
    write_file(address.local_file(_MARK), b"")


def deliver(address: Address) -> str | None:
    """Tick the tasks that still read as they did when they were done. Returns the file's name, if any were."""
    if not address.local_file(_MARK).exists():
        return None
    standing = Standing(Session(address))
    file = address.repo.root / (name := str(standing.session.state.task_file))
    if not file.is_file():
        return None
    own = plans.read(tasks.load(file), name, standing.settings)
    done = {_wording(task) for task in standing.progress.tasks if task.id in standing.progress.done}
    owed = {task.id for task in own.due if _wording(task) in done} if _is_in_effect(standing) else set()
    squash.write_copies({file: tasks.tick(own, own.ticked | owed)})
    address.local_file(_MARK).unlink()
    return name if owed else None


def _wording(task: tasks.Task) -> tuple[str, str]:
    return task.title, tasks.unmarked(task.body)


def _is_in_effect(standing: Standing) -> bool:
    """False once the squash was reset away or reverted: made again, it would then change files."""
    repo, landed, head = standing.repo, standing.session.state.squash, standing.repo.head()
    if not (landed and head):
        return standing.session.state.status == "applied"
    commit, now = repo.objects.commit(landed), repo.objects.tree_of(head)
    again = repo.merge_trees(repo.objects.tree_of(commit.parent), now, commit.tree)
    return repo.is_ancestor(landed, head) and (bool(again.conflicts) or again.tree == now)

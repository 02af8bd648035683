"""Noticing a person's edits to the task list while the loop runs: in their checkout, or committed on the branch."""

from collections import Counter

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.runner.context import Context
from gitralph.runner.events import Notice
from gitralph.runner.ledger import Ledger
from gitralph.session.delivery import without_ticks
from gitralph.session.store import Draft
from gitralph.workflow import plans
from gitralph.workflow.intake import dropped, is_another_branchs, take_in

_ON_BRANCH = "plans/0/branch"  # the branch's version of the user's file, as it was last taken in


class TaskFileWatch:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context, self._ledger, self._standing = context, ledger, ledger.standing
        self._name = self._standing.session.state.task_file
        self._stamp = self._file_stamp()
        self._head = self._standing.repo.head()  # when the file last changed
        self._reads = 0

    def listen(self) -> None:
        stamp, reads = self._file_stamp(), self._standing.history.reads
        try:
            if stamp and stamp != self._stamp:
                self._from_checkout()
            if reads != self._reads:
                self._from_branch()
        except RalphError as error:  # perhaps it is half typed
            self._context.emit(Notice(f"The tasks stay as they were. {error.message}"))
        if stamp != self._stamp:
            self._head = self._standing.repo.head()
        self._stamp, self._reads = stamp, reads

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            facts = (self._standing.repo.root / self._name).stat() if self._name else None
        except OSError:
            return None
        return (facts.st_mtime_ns, facts.st_size) if facts else None

    def _from_checkout(self) -> None:
        standing, name = self._standing, str(self._name)
        session, now = standing.session, tasks.load(standing.repo.root / name)
        before = session.read(plans.SOURCE)
        if session.secrets.scrub(now) == before or is_another_branchs(standing.repo, session.state):
            return
        was, left = (self._open_in(data) for data in (before or now, session.secrets.scrub(now)))
        # An agent that could have written the file must not be able to tick or drop a task that way.
        out_of_reach = self._context.confined and standing.plan and standing.plan.path
        if was - left and (not out_of_reach or self._was_restored(now)):
            raise RalphError(f"{name} now lacks an open task; the next `git ralph start` takes that in.")
        session.write(f"Take in changes to {name}", lambda draft: take_in(standing, draft))
        self._announce(name)

    def _was_restored(self, data: bytes) -> bool:
        """`git stash` takes edits out of the file for a while, and means nothing by that."""
        repo = self._standing.repo
        return data == repo.read_file(repo.objects.tree_of(self._head), str(self._name))

    def _open_in(self, data: bytes) -> Counter[str]:
        return Counter(
            task.summary for task in plans.read(data, str(self._name), self._standing.settings).due
        )

    def _from_branch(self) -> None:
        standing, objects, plan = self._standing, self._standing.repo.objects, self._standing.plan
        if not plan or not plan.path or plan.origin != plans.USERS_FILE:
            return
        session, name = standing.session, plan.path
        trees = (without_ticks(session, standing.tip), standing.base_tree())
        now, on_base = (objects.read(tree, name) for tree in trees)
        before = session.read(_ON_BRANCH) or on_base or session.read(plans.SOURCE) or b""
        if not now or now == on_base or session.secrets.scrub(now) == before:
            return
        # A commit that claims a task is checked; its tick counts for nothing.
        claimed = {claim.task for claim in standing.history.unchecked}
        claimed |= {record.task for record in standing.history.live if record.task and record.by_hand}

        def merge(draft: Draft) -> None:
            standing.refresh()
            old = standing.require_plan()
            data = tasks.merge(before, old.tasks.data, now, name, unit=old.tasks.unit)
            new = plans.successor(session, old.tasks, data, name)
            ticked = new.ticked - (claimed - old.tasks.ticked)
            draft.files |= {
                **old.revised(plans.with_ticks(session, new, ticked)).files(),
                _ON_BRANCH: now,
            }

        session.write(f"Take in the branch's {name}", merge)
        self._announce(name)

    def _announce(self, name: str) -> None:
        was_open = self._standing.progress.open
        self._ledger.refresh_views("Update the views")
        self._context.emit(
            Notice(f"Took in your changes to {name}. {dropped(self._standing, was_open)}".strip())
        )

"""Where each spec of an epic stands. Nothing is stored: a spec is complete when the base has its tasks ticked."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.session.lock import runner_pid
from gitralph.session.store import Session
from gitralph.specs import EPICS, HOME
from gitralph.specs.epic import reading as epic_file
from gitralph.specs.epic.reading import Epic, Spec
from gitralph.specs.folders import latest_sessions
from gitralph.workflow.position import Approval, Finish
from gitralph.workflow.standing import Standing

# What a spec's session is doing; "delivered" is finished work that has not reached the base.
Activity = Literal["running", "waiting", "delivered", "stopped"]


@dataclass(frozen=True)
class Place:
    """One spec in its epic."""

    epic: str
    spec: Spec
    state: Literal["ready", "blocked", "complete"]
    waits_for: list[str]
    session: Session | None
    activity: Activity | None

    @property
    def can_start(self) -> bool:
        return self.state == "ready" and self.activity in (None, "stopped")


def folder_of(name: str) -> str:
    return f"{HOME}/{name}"


class Epics:
    """The epics as the branch `base` has them; by default that is whatever is checked out."""

    def __init__(self, repo: Repo, base: str | None = None) -> None:
        self.repo, self.base = repo, base

    @cached_property
    def tip(self) -> str | None:
        return self.repo.refs.get(self.base) if self.base else self.repo.head()

    @cached_property
    def tree(self) -> str:
        return self.repo.objects.tree_of(self.tip)

    @cached_property
    def sessions(self) -> dict[str, Session]:
        return latest_sessions(self.repo)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """Like a task file, an epic in the checkout need not be committed."""
        if self.base in (None, self.repo.current_branch()):
            return {f.parent.name: tasks.load(f) for f in sorted((self.repo.root / EPICS).glob("*/epic.md"))}
        objects, top = self.repo.objects, self.repo.objects.entry(self.tree, EPICS)
        names = objects.children(top.oid) if top else {}
        return {name: data for name in names if (data := objects.read(self.tree, f"{EPICS}/{name}/epic.md"))}

    @property
    def names(self) -> list[str]:
        return list(self._files)

    def read(self, name: str) -> Epic:
        if name not in self._files:
            hint = (
                f"Choose one of: {', '.join(self.names)}."
                if self.names
                else "Make one with `git ralph triage`."
            )
            raise RalphError(f"There is no epic {name!r} in {EPICS}.", hint)
        return epic_file.read(self._files[name], f"{EPICS}/{name}/epic.md")

    def with_spec(self, name: str) -> str | None:
        """The epic that has a spec of this name."""
        for epic in self.names:
            with suppress(RalphError):  # a broken epic must not stop unrelated work
                if any(spec.name == name for spec in self.read(epic).specs):
                    return epic
        return None

    def places(self, name: str) -> list[Place]:
        specs = self.read(name).specs
        complete = {spec.name for spec in specs if self._is_complete(folder_of(spec.name))}
        places = []
        for spec in specs:
            session = self.sessions.get(folder_of(spec.name))
            waits_for = [other for other in spec.needs if other not in complete]
            if spec.name in complete:
                places.append(Place(name, spec, "complete", [], session, None))
            else:
                state: Literal["blocked", "ready"] = "blocked" if waits_for else "ready"
                places.append(Place(name, spec, state, waits_for, session, _activity(session)))
        return places

    def _is_complete(self, folder: str) -> bool:
        data = self.repo.objects.read(self.tree, f"{folder}/tasks.md")
        session = self.sessions.get(folder)
        if data is None:
            return session is not None and self._holds_all_but_the_list(session, folder)
        try:
            left = {task.title for task in tasks.read(data, "tasks.md").due}
        except RalphError:
            return False
        if left and session and any(mark.skipped for mark in session.state.marks.values()):
            progress = Standing(session).progress
            left -= {task.title for task in progress.tasks if task.id in progress.skipped}
        return not left

    def _holds_all_but_the_list(self, session: Session, folder: str) -> bool:
        """A task list that the user never committed stays out of the merge."""
        squash, objects = session.state.squash, self.repo.objects
        if not (squash and self.tip and self.repo.is_ancestor(squash, self.tip)):
            return False
        was_reverted = objects.entry(objects.tree_of(squash), f"{folder}/tasks.md")
        return not was_reverted and not Standing(session).progress.open


def _activity(session: Session | None) -> Activity | None:
    if session is None:
        return None
    if session.state.status != "open":
        return "delivered" if session.state.status == "applied" else None
    if runner_pid(session.address) is not None:
        return "running"
    standing = Standing(session)
    if isinstance(standing.action, Finish) and standing.settings.finish in ("keep", "pr"):
        return "delivered"
    asks = isinstance(standing.action, Approval) or standing.progress.asking
    return "waiting" if asks else "stopped"

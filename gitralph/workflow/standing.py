"""Where a session stands: all that is derived from its state and its branch, kept up to date."""

from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from gitralph import tasks
from gitralph.config import Settings
from gitralph.errors import RalphError
from gitralph.git import Change, Entry
from gitralph.session.history import History, Unchecked
from gitralph.session.records import Options, Record, State
from gitralph.session.store import Session
from gitralph.tasks import Task
from gitralph.text import one_line
from gitralph.workflow import loading, plans
from gitralph.workflow.definition import Workflow
from gitralph.workflow.plans import Plan
from gitralph.workflow.position import Action, Facts, next_action
from gitralph.workflow.progress import Progress


def template_values(
    workflow: Workflow, state: State, settings: Settings, live: list[Record], exists: Callable[[str], bool]
) -> dict[str, Any]:
    """What paths, conditions and prompts may refer to."""
    verdicts = {step.name: "" for step in workflow.steps if step.verdicts}
    if verdicts:
        verdicts |= {record.step: record.verdict for record in live if record.accepted and record.verdict}
    passed = Counter(record.step for record in live if record.result == "passed")
    return {
        "name": state.name,
        "goal": state.goal,
        "quick": settings.quick,
        "vars": state.options.variables,
        "verdicts": verdicts,
        "suggested": {command: text for record in live for command, text in record.suggests.items()},
        "turns": {step.name: passed[step.name] for step in workflow.steps},
        "exists": exists,
    }


class Standing:
    plan: Plan | None = None
    progress: Progress

    def __init__(self, session: Session, workflow: Workflow | None = None) -> None:
        self.session = session
        self.repo = session.repo
        self.workflow = workflow or loading.load(session.repo.root, session.state.workflow)
        self.history = History(session)
        self._base = 0, ""
        self._plan_key: object = None
        self._progress_key: object = None
        self.refresh()

    def refresh(self) -> None:
        """Look at the refs again: a person may have changed either."""
        self.session.refresh()
        self.history.refresh()
        self.derive()

    def derive(self) -> None:
        session, live = self.session, self.history.live
        state, self.settings = session.state, session.settings
        plan_key = (session.entry("plans"), self.settings.unit, self.settings.independent)
        key = (
            plan_key,
            self.history.tip,
            len(live),
            state.granted,
            state.marks,
            state.messages,
            state.settings,
        )
        if key == self._progress_key:
            return
        origin = next((record.number for record in reversed(live) if record.plan), plans.USERS_FILE)
        if (plan_key, origin) != self._plan_key:
            self.plan, self._plan_key = plans.load(session, origin), (plan_key, origin)
        listed = self.plan.tasks.tasks if self.plan else ()
        self.progress, self._progress_key = Progress(listed, live, state, self.settings.max_attempts), key
        self._action: Action | None = None

    @property
    def tip(self) -> str:
        return self.history.tip

    @property
    def tree(self) -> str:
        return self.repo.objects.tree_of(self.tip)

    @property
    def terms(self) -> object:
        """What a check depends on besides the files."""
        return self.session.state.gates, self.progress.owed

    def fork_point(self, base_tip: str | None) -> str:
        """The last commit of the base that the branch has."""
        start = self.session.state.start
        common = self.repo.merge_base(base_tip, self.tip) if base_tip else None
        if common is None or common == start:
            return start
        # A base that was reset or amended since the start must not get its old commits back from us.
        rewritten = self.repo.is_ancestor(common, start) and self.repo.is_ancestor(start, self.tip)
        return start if rewritten else common

    def base_tree(self) -> str:
        """The files before any iteration, as of the last rebase or merge of the base."""
        if self._base[0] != self.history.reads:
            fork = self.fork_point(self.session.base_tip())
            self._base = self.history.reads, self.repo.objects.tree_of(fork)
        return self._base[1]

    @property
    def action(self) -> Action:
        if self._action is None:
            self._action = self.action_with(self.session.state.options)
        return self._action

    def action_with(self, options: Options) -> Action:
        granted, quick, tasks_open = self.session.state.granted, self.settings.quick, bool(self.progress.open)
        return next_action(
            self.workflow, Facts(self.history.live, options, granted, quick, tasks_open, self.holds)
        )

    @property
    def unchecked(self) -> list[Unchecked]:
        """People's commits that claim a task which is not done."""
        known = self.plan.tasks.by_id if self.plan else {}
        return [c for c in self.history.unchecked if c.task in known and c.task not in self.progress.ticked]

    def require_plan(self) -> Plan:
        if self.plan is None:
            raise RalphError(
                f"Session {self.session.name} has no task list yet.", "Run `git ralph start` to get there."
            )
        return self.plan

    def ticked_list(self) -> bytes:
        """The task file as people see it, with all that is done ticked."""
        return tasks.tick(self.require_plan().tasks, self.progress.ticked)

    def task(self, name: str) -> Task:
        """A task by its id, or by words that only its title has."""
        task_list = self.require_plan().tasks
        if name in task_list.by_id:
            return task_list.by_id[name]
        wanted = name.casefold()
        found = [task for task in task_list.tasks if wanted in (task.id.casefold(), task.title.casefold())]
        if not found and not wanted.isdecimal():
            found = [task for task in task_list.tasks if wanted in task.title.casefold()]
        if len(found) == 1:
            return found[0]
        if found:
            choices = "; ".join(f"{task.id} ({one_line(task.title, 40)})" for task in found[:5])
            raise RalphError(f"{name!r} fits several tasks.", f"Give its id: {choices}.")
        raise RalphError(f"There is no task {name!r}.", "`git ralph status` lists the ids.")

    def overlay(self) -> list[Change]:
        """The user's uncommitted task file and spec folder, which agents see although no commit has them."""
        objects, start = self.repo.objects, self.repo.objects.tree_of(self.session.state.start)
        shown = {
            path: Change(path, objects.entry(start, path), entry) for path, entry in self.carried().items()
        }
        if self.plan and self.plan.path:
            text = self.session.entry(f"plans/{self.plan.origin}/text")
            shown[self.plan.path] = Change(self.plan.path, objects.entry(self.tree, self.plan.path), text)
        return list(shown.values())

    def carried(self) -> dict[str, Entry]:
        files = self.repo.objects.files(self.session.version.tree, "carried")
        return {path.removeprefix("carried/"): entry for path, entry in files.items()}

    def read_path(self, path: str) -> bytes | None:
        """A project file as an agent at the tip would see it."""
        objects = self.repo.objects
        for shown, old, new in self.overlay():
            if shown == path and new and objects.entry(self.tree, path) == old:
                return objects.blob(new.oid)
        return objects.read(self.tree, path)

    def exists(self, path: str) -> bool:
        shown = (PurePosixPath(change.path) for change in self.overlay())
        return bool(self.repo.objects.entry(self.tree, path)) or any(p.is_relative_to(path) for p in shown)

    def template_values(self) -> dict[str, Any]:
        return template_values(
            self.workflow, self.session.state, self.settings, self.history.live, self.exists
        )

    def holds(self, condition: str) -> bool:
        from gitralph.workflow.templates import evaluate

        return bool(evaluate(condition, self.template_values()))

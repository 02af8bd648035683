"""The session's task list. Its text holds people's ticks only; ours are derived from the branch."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from gitralph import tasks
from gitralph.config import Settings
from gitralph.git import Entry
from gitralph.session.store import PROGRESS_FILE, STATE_FILE, Session
from gitralph.tasks import Task, TaskList

USERS_FILE = 0  # the origin of a list that no iteration wrote
SOURCE = "plans/0/source"  # the user's file as it was last taken in


@dataclass(frozen=True)
class Plan:
    origin: int
    path: str | None  # where it lies in the project, if it does
    tasks: TaskList

    def revised(self, task_list: TaskList) -> "Plan":
        return replace(self, tasks=task_list)

    @property
    def view_name(self) -> str:
        """Its name in the state tree."""
        name = PurePosixPath(self.tasks.name).name
        taken = (STATE_FILE, PROGRESS_FILE, "plans", "iterations", "artifacts", "carried", "supplied")
        return f"tasks-{name}" if name in taken else name

    def files(self) -> dict[str, Entry | bytes | None]:
        about = {"name": self.tasks.name, "path": self.path, "ids": [task.id for task in self.tasks.tasks]}
        folder = f"plans/{self.origin}"
        return {f"{folder}/text": self.tasks.data, f"{folder}/plan.json": json.dumps(about).encode()}


def read(data: bytes, name: str, settings: Settings, ids: list[str] | None = None) -> TaskList:
    return tasks.read(data, name, unit=settings.unit, independent=settings.independent, ids=ids)


def load(session: Session, origin: int) -> Plan | None:
    text, about = (session.read(f"plans/{origin}/{name}") for name in ("text", "plan.json"))
    if text is None or about is None:
        return None
    facts = json.loads(about)
    return Plan(origin, facts["path"], read(text, facts["name"], session.settings, facts["ids"]))


def successor(session: Session, old: TaskList | None, data: bytes, name: str) -> TaskList:
    """A new version of a list, in which each task keeps its id and no new one takes a used id."""
    settings = session.settings
    new = read(data, name, settings)
    if old is None:
        return new
    used = {record.task for record in session.records() if record.task} | set(session.state.marks)
    ids = tasks.carry_ids(old, new, used)
    return new if ids == [task.id for task in new.tasks] else read(data, name, settings, ids)


def with_ticks(session: Session, task_list: TaskList, ticked: Collection[str]) -> TaskList:
    data = tasks.tick(task_list, set(ticked))
    if data == task_list.data:
        return task_list
    return read(data, task_list.name, session.settings, [task.id for task in task_list.tasks])


def with_task(session: Session, task_list: TaskList, title: str, body: str) -> tuple[TaskList, Task]:
    """The list with one more task, and that task."""
    new = successor(session, task_list, tasks.append(task_list, title, body), task_list.name)
    return new, next(task for task in new.tasks if task.id not in task_list.by_id)

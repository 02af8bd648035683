"""What a workflow settles once, when a session is made: its spec folder, its variables and its first step."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from gitralph.gates.project.paths import is_code
from gitralph.git import Repo
from gitralph.resources import user_config_folder
from gitralph.session.store import all_sessions
from gitralph.tasks import TaskList
from gitralph.text import slug
from gitralph.workflow.definition import FOLDER, Workflow, inside
from gitralph.workflow.templates import evaluate, fill

_NUMBERED = re.compile(r"(\d+)-.+")
_NOT_SOURCE = re.compile(
    r"\..*|(?:test|spec|doc|example|script|tool|fixture|bench|benchmark)s?|__tests__|e2e|vendor|third_party"
    r"|node_modules|dist|build|(?:setup|conftest|noxfile|manage)\.py|.*\.config\.\w+"
)


@dataclass(frozen=True)
class Outset:
    """The project as a new session finds it: the checkout, uncommitted files included, and the commit `start`."""

    repo: Repo
    workflow: Workflow
    start: str

    @property
    def _tree(self) -> str:
        return self.repo.objects.tree_of(self.start)

    def exists(self, path: str) -> bool:
        return (self.repo.root / path).exists() or bool(self.repo.objects.entry(self._tree, path))

    def spec_folders(self) -> list[str]:
        return [
            f"{home}/{folder.name}"
            for home in self.workflow.folders
            for folder in sorted((self.repo.root / home).glob("[!._]*"))
            if folder.is_dir()
        ]

    def folder_named(self, name: str) -> str | None:
        """The spec folder that has this path, this name, this number, or this name after its number."""
        folders = self.spec_folders()
        words = slug(name, len(name))  # whole: two long goals may begin alike
        exact = [path for path in folders if is_label(name, path)]
        close = [path for path in folders if words == re.sub(r"^\d+-", "", PurePosixPath(path).name)]
        return (exact or close or [""])[-1] or None

    def next_number(self) -> str:
        """Open sessions count too: their folders are not in the checkout yet."""
        states = (session.state for session in all_sessions(self.repo))
        taken = [s.options.variables.get(FOLDER, "") for s in states if s.status == "open"]
        taken = [path for path in taken if str(PurePosixPath(path).parent) in self.workflow.folders]
        for home in self.workflow.folders:
            taken += (str(PurePosixPath(path).parent) for path in self.repo.objects.files(self._tree, home))
        found = (_NUMBERED.fullmatch(PurePosixPath(path).name) for path in (*taken, *self.spec_folders()))
        return f"{max((int(one[1]) for one in found if one), default=0) + 1:03}"

    def source_folder(self) -> str:
        """`src`, or the one top folder that holds all of the code, or else the whole project."""
        tops = {path.partition("/")[:2] for path in self.repo.objects.files(self._tree) if is_code(path)}
        folders = {name if slash else "." for name, slash in tops if not _NOT_SOURCE.fullmatch(name)}
        if "src" in folders:
            return "src"
        return folders.pop() if len(folders) == 1 else "."

    def variables(self, name: str, goal: str, given: Mapping[str, str]) -> dict[str, str]:
        variables: dict[str, str] = {}
        for key, template in self.workflow.variables.items():
            with self.workflow.blaming(f"variables.{key}"):
                values = self._values(name, goal, variables)
                variables[key] = given[key] if key in given else fill(template, values, check=True).strip()
        return variables

    def first_step(
        self, name: str, goal: str, variables: dict[str, str], tasks: TaskList | None
    ) -> str | None:
        counts = (len(tasks.tasks), len(tasks.ticked), len(tasks.due)) if tasks else (0, 0, 0)
        values = self._values(name, goal, variables)
        values["tasks"] = dict(zip(("total", "done", "open"), counts, strict=True))
        fitting = []
        for index, rule in enumerate(self.workflow.start):  # all of them, so that a broken one shows at once
            with self.workflow.blaming(f"start.{index}.when"):
                if evaluate(rule.when, values, check=True):
                    fitting.append(rule.step)
        return self.workflow.step(fitting[0]).name if fitting else None

    def _values(self, name: str, goal: str, variables: dict[str, str]) -> dict[str, Any]:
        return {
            "name": name,
            "goal": goal,
            "vars": variables,
            "exists": self.exists,
            "read": lambda path: _text(self.repo.root, path),
            "read_user": lambda path: _text(user_config_folder(), path),
            "next_number": self.next_number,
            "source_folder": self.source_folder,
        }


def is_label(text: str, folder: str) -> bool:
    """Whether `text` is just the folder's path, name or number."""
    name = PurePosixPath(folder).name
    numbered = _NUMBERED.fullmatch(name)
    return str(PurePosixPath(text)) in (folder, name, numbered and numbered[1])


def _text(folder: Path, path: str) -> str:
    file = folder / inside(path)
    return file.read_text(encoding="utf-8-sig", errors="replace").strip() if file.is_file() else ""

"""Finding and loading task files."""

import os
import re
import shlex
from collections import deque
from pathlib import Path

from gitralph.errors import RalphError
from gitralph.tasks.model import check_size
from gitralph.tasks.reader import read

_NAME = re.compile(r"prd|task|todo|plan|backlog|roadmap|stories|checklist", re.IGNORECASE)
_SUFFIXES = (".md", ".markdown", ".json", ".yaml", ".yml")
_HOMES = ("specs", ".kiro", "openspec", "docs", "plans", "tasks", ".ralph", ".ralphy", "ralph", "scripts")
_SKIPPED = ("node_modules", "vendor", "target", "dist", "build", "venv", "archive", "completed", "templates")
# A search that only feeds a hint must end soon, however large the repository.
_MAX_FOLDERS, _MAX_READS, _MAX_CANDIDATE_BYTES, _MAX_CANDIDATES = 500, 60, 300_000, 10


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _named(folder: Path, name: str) -> Path | None:
    """The file of this name in any letter case, the exact one first."""
    found = [e.name for e in _entries(folder) if e.name.lower() == name.lower() and e.is_file()]
    return folder / (name if name in found else found[0]) if found else None


def find_default(root: Path) -> Path | None:
    return _named(root, "PRD.md")


def _likely_files(root: Path) -> list[Path]:
    files = []
    folders = deque([root])
    for _ in range(_MAX_FOLDERS):
        if not folders:
            break
        folder = folders.popleft()
        at_home = folder != root and folder.relative_to(root).parts[0] in _HOMES
        for entry in _entries(folder):
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if folder == root and name in _HOMES:
                    folders.appendleft(folder / name)
                elif at_home and name not in _SKIPPED and not name.startswith("."):
                    folders.append(folder / name)
            elif name.lower().endswith(_SUFFIXES) and (
                _NAME.search(name) or folder.name in ("plans", "tasks")
            ):
                files.append(folder / name)
    return files


def find_candidates(root: Path) -> list[Path]:
    """Files in the usual places that read as task lists; those with open tasks first."""
    files = [path for path in _likely_files(root) if path.is_file()]
    files.sort(key=lambda path: (path.parent != root, -path.stat().st_mtime, path))
    found = []
    for path in [path for path in files if path.stat().st_size <= _MAX_CANDIDATE_BYTES][:_MAX_READS]:
        try:
            tasks = read(load(path), path.name).tasks
        except RalphError:
            continue
        found.append((all(task.done or task.optional for task in tasks), path))
    return [path for _, path in sorted(found, key=lambda pair: pair[0])][:_MAX_CANDIDATES]


def _suggestion(root: Path) -> str:
    names = [shlex.quote(os.path.relpath(path)) for path in find_candidates(root)]
    if not names:
        return "Write a PRD.md with a line such as `- [ ] Add a login form` for each task."
    return f"Name a task file, as in `git ralph start --prd {names[0]}`. Found: {', '.join(names)}"


def locate(root: Path, given: Path | None) -> Path:
    """The task file that the user means: `given`, the one in the folder `given`, or PRD.md at the root or here."""
    if given is None:
        if default := find_default(root) or (Path.cwd().is_relative_to(root) and find_default(Path.cwd())):
            return default
        raise RalphError(f"There is no PRD.md in {root}.", _suggestion(root))
    if os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        for name in ("tasks.md", "PRD.md", "prd.json", "tasks.yaml"):
            if inside := _named(given, name):
                return inside
        raise RalphError(f"{given} is a folder with no tasks.md in it.", _suggestion(root))
    if not os.path.exists(given):  # noqa: PTH110
        raise RalphError(f"There is no task file {given}.", _suggestion(root))
    return given


def load(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            what = "a folder" if path.is_dir() else "not a regular file"
            raise RalphError(f"{path} is {what}.", "Name the task file itself.")
        check_size(str(path), size)
        return path.read_bytes()
    except OSError as error:
        raise RalphError(f"Can't read {path}: {error.strerror}.", "Check the path and try again.") from None

"""Where a session's refs and folders are, and which session a command means."""

import zlib
from functools import cached_property
from pathlib import Path

from gitralph.errors import RalphError
from gitralph.files import write_file
from gitralph.git import Repo
from gitralph.resources import user_state_folder

NOTES_REF = "refs/notes/ralph"
BRANCH_PREFIX = "refs/heads/ralph/"


class Address:
    def __init__(self, repo: Repo, name: str) -> None:
        self.repo = repo
        self.name = name
        self.branch = BRANCH_PREFIX + name
        self.short_branch = f"ralph/{name}"
        # Nothing may be called refs/ralph/<name> itself: git would prefer it to the branch.
        self.namespace = f"refs/ralph/{name}/"
        self.state_ref = f"{self.namespace}state"

    def pin(self, number: int) -> str:
        return f"{self.namespace}iterations/{number}"

    def attempt(self, number: int) -> str:
        return f"{self.namespace}attempts/{number}"

    def saved(self, commit: str) -> str:
        return f"{self.namespace}saved/{commit[:12]}"

    def local_file(self, suffix: str) -> Path:
        """A small file in the git folder, which all worktrees and users of the repository share."""
        return self.repo.common_dir / "ralph" / f"{self.name}.{suffix}"

    @cached_property
    def folder(self) -> Path:
        """Worktrees and transcripts. Outside the checkout, where no test runner or `git clean` finds them."""
        common = self.repo.common_dir
        label = (common.parent if common.name == ".git" else common).name
        return user_state_folder().resolve() / f"{label}-{zlib.crc32(bytes(common)):08x}" / self.name

    @property
    def worktree(self) -> Path:
        return self.folder / "worktree"

    def transcript(self, number: int) -> Path:
        return self.folder / "logs" / f"{number}.log"

    def exists(self) -> bool:
        return self.repo.refs.get(self.state_ref) is not None

    def make_current(self) -> None:
        write_file(_current_file(self.repo), self.name.encode())


def _current_file(repo: Repo) -> Path:
    return repo.common_dir / "ralph" / "current"


def check_name(repo: Repo, name: str) -> str:
    plain = all(character.isalnum() or character in "-_." for character in name) and name[:1].isalnum()
    if not plain or len(name.encode()) > 120 or not repo.is_ref_name(BRANCH_PREFIX + name):
        raise RalphError(
            f"{name!r} cannot name a session.",
            "Give --name up to 120 letters, digits, dots, dashes and underscores that are valid in a branch name.",
        )
    return name


def session_names(repo: Repo) -> list[str]:
    return [ref.split("/")[2] for ref in repo.refs.under("refs/ralph/*/state")]


def current_name(repo: Repo) -> str | None:
    """The session whose branch is checked out here, else the last one started or switched to."""
    file = _current_file(repo)
    branch = repo.current_branch() or ""
    candidates = [branch.removeprefix(BRANCH_PREFIX)] if branch.startswith(BRANCH_PREFIX) else []
    candidates += [file.read_text(encoding="utf-8")] if file.exists() else []
    return next((name for name in candidates if Address(repo, name).exists()), None)


def find(repo: Repo, name: str | None) -> Address:
    """The named session, or the current one, or the only one."""
    name = name.removeprefix("ralph/") if name else current_name(repo)
    if name and Address(repo, name).exists():
        return Address(repo, name)
    names = session_names(repo)
    if not names:
        raise RalphError("This repository has no session.", "Start one with `git ralph start`.")
    if name is None and len(names) == 1:
        return Address(repo, names[0])
    problem = f"There is no session named {name!r}." if name else "No session is the current one."
    raise RalphError(problem, f"Choose with --name or `git ralph switch`: {', '.join(names)}.")

"""Worktrees that people use: their own checkout, and the one that a session's branch has."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitralph.files import remove
from gitralph.git.command import Git, GitError, nul_separated
from gitralph.git.repository import Repo
from gitralph.git.scratch import LITTER
from gitralph.git.types import Change, Entry, short_name

_OPERATIONS = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


class Listed(NamedTuple):
    path: Path
    branch: str | None
    bare: bool


def worktrees(repo: Repo) -> list[Listed]:
    """Every worktree that git knows, the main one first, whether or not its folder exists."""
    listing = os.fsdecode(repo.shared.raw("worktree", "list", "--porcelain", "-z"))
    blocks = (dict(line.partition(" ")[::2] for line in block.split("\0")) for block in listing.split("\0\0"))
    return [Listed(Path(b["worktree"]), b.get("branch"), "bare" in b) for b in blocks if "worktree" in b]


def operation_on(repo: Repo, branch: str) -> str | None:
    """A rebase or bisect of `branch` that is under way. Its worktree looks detached, and an abort resets the branch."""
    names = (branch, short_name(branch))
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for file, operation in _OPERATIONS.items():
            with suppress(FileNotFoundError):
                if os.fsdecode((git_dir / file).read_bytes()).strip() in names:
                    return operation
    return None


@dataclass(frozen=True)
class Checkout:
    path: Path

    @cached_property
    def git(self) -> Git:
        return Git(self.path, "--literal-pathspecs", "-c", "submodule.recurse=false")

    @classmethod
    def of_branch(cls, repo: Repo, branch: str) -> "Checkout | None":
        found = (listed.path for listed in worktrees(repo) if listed.branch == branch)
        return next((cls(path) for path in found if (path / ".git").exists()), None)

    @classmethod
    def add(cls, repo: Repo, path: Path, branch: str) -> "Checkout":
        """Make a worktree for `branch`. It appears whole or not at all, whenever we are killed."""
        draft = path.with_name(f"{path.name}.new")
        known = {listed.path for listed in worktrees(repo)}
        for stale in (draft, path):
            if stale == draft or not path.exists():
                remove(stale)
                if stale in known:
                    repo.shared("worktree", "remove", "--force", "--force", str(stale))
        path.parent.mkdir(parents=True, exist_ok=True)
        short = short_name(branch)
        repo.git(
            "-c", "core.hooksPath=/dev/null", "-c", "checkout.workers=0", "worktree", "add", str(draft), short
        )
        repo.shared("worktree", "move", str(draft), str(path))
        return cls(path)

    @property
    def git_dir(self) -> Path:
        """Of a linked worktree, from its `.git` file alone: that may name a repository which has moved."""
        link = os.fsdecode((self.path / ".git").read_bytes())
        return (self.path / link.removeprefix("gitdir:").strip()).resolve()

    def is_mid_operation(self) -> bool:
        marks = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", *_OPERATIONS)
        return any((self.git_dir / mark).exists() for mark in marks)

    def has_ignored_files(self) -> bool:
        """Other than dependencies and caches."""
        others = ("ls-files", "--others", "--directory", "--no-empty-directory")
        return bool(self.git(*others, *(f"--exclude={pattern}" for pattern in LITTER)))

    def branch(self) -> str | None:
        return self.git.maybe("symbolic-ref", "-q", "HEAD")

    def head(self) -> str | None:
        return self.git.maybe("rev-parse", "-q", "--verify", "HEAD")

    def edits(self) -> list[str]:
        """Paths that are changed, staged or untracked."""
        status = (
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        )
        return [line[3:] for line in self.git.fields(*status)]

    def overlaps(self, changes: Iterable[Change]) -> list[str]:
        """The paths among `changes` that hold something uncommitted, ignored files included."""
        edits = set(self.edits())
        used = {
            path: new for path, old, new in changes if path in edits or (not old and self._has_file(path))
        }
        # A merge that was cut short has staged its files already.
        return sorted(path for path, staged in self.staged(used).items() if staged != used[path])

    def _has_file(self, path: str) -> bool:
        return (self.path / path).is_symlink() or (self.path / path).is_file()

    def carry(self, old: str, new: str) -> bool:
        """Bring index and files from `old` to `new`. False, with nothing touched, if an edit is in the way."""
        if not self.git.attempt("read-tree", "-m", "-u", old, new).returncode:
            return True
        self.git.attempt("update-index", "-q", "--refresh")  # a file that was only touched looks edited
        return not self.git.attempt("read-tree", "-m", "-u", old, new).returncode

    def detach(self, commit: str) -> None:
        self.git("update-ref", "--no-deref", "-m", "git ralph: keep edits", "HEAD", commit)

    def attach(self, branch: str) -> bool:
        switch = ("-c", "core.hooksPath=/dev/null", "switch", "-q", short_name(branch))
        return self.git.maybe(*switch) is not None

    def staged(self, paths: Iterable[str]) -> dict[str, Entry | None]:
        entries: dict[str, Entry | None] = dict.fromkeys(paths)
        for line in self.git.fields("ls-files", "-z", "--stage", "--", *entries) if entries else ():
            facts, _, path = line.partition("\t")
            mode, oid, _ = facts.split()
            entries[path] = Entry(oid, int(mode, 8))
        return entries

    def stage(self, entries: Mapping[str, Entry | None]) -> None:
        """Set index entries and leave the files alone."""
        lines = [
            f"{entry.mode:o} {entry.oid}\t{path}" if entry else f"0 {'0' * 40}\t{path}"
            for path, entry in entries.items()
        ]
        if lines:
            self.git("update-index", "-z", "--index-info", stdin=nul_separated(lines))

    def fast_forward(self, commit: str, leave: Mapping[str, Entry | None]) -> None:
        """Move to `commit`. The files in `leave`, given with their entries there, are not read or written."""
        before = self.staged(leave)
        self.stage(leave)  # git passes over a path whose index entry is already the new one
        options = (
            "--ff-only",
            "--no-squash",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
        )
        try:
            self.git("merge", "-q", *options, commit)
        except GitError:
            self.stage(before)
            raise

    def remove(self, repo: Repo) -> None:
        repo.shared("worktree", "remove", "--force", str(self.path))

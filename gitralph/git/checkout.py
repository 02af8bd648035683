"""Worktrees that people use: their own checkout, and the one that a session's branch has."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gitralph.files import remove
from gitralph.git.command import Git, GitError, nul_separated
from gitralph.git.litter import LITTER
from gitralph.git.repository import Repo
from gitralph.git.types import GITLINK_MODE, Change, Entry, short_name

_OPERATIONS = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


class Listed(NamedTuple):
    path: Path
    branch: str | None
    bare: bool
    locked: bool


def worktrees(repo: Repo) -> list[Listed]:
    """Every worktree that git knows, the main one first, whether or not its folder exists."""
    listing = os.fsdecode(repo.shared.raw("worktree", "list", "--porcelain", "-z"))
    blocks = (dict(line.partition(" ")[::2] for line in block.split("\0")) for block in listing.split("\0\0"))
    return [
        Listed(Path(b["worktree"]), b.get("branch"), "bare" in b, "locked" in b)
        for b in blocks
        if "worktree" in b
    ]


def operation_on(repo: Repo, branch: str) -> str | None:
    """A rebase or bisect of `branch` that is under way. Its worktree looks detached, and an abort resets the branch."""
    names = (branch, short_name(branch))
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for file, operation in _OPERATIONS.items():
            with suppress(FileNotFoundError):
                if os.fsdecode((git_dir / file).read_bytes()).strip() in names:
                    return operation
    return None


def _same_file(one: Path, other: Path) -> bool:
    return os.path.lexists(one) and os.path.samestat(one.lstat(), other.lstat())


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

    def has_hidden_work(self) -> bool:
        """What `git status` does not show: ignored files, caches aside, and files that it was told to pass over."""
        others = ("ls-files", "--others", "--directory", "--no-empty-directory")
        if self.git(*others, *(f"--exclude={pattern}" for pattern in LITTER)):
            return True
        unwatched = (line[2:] for line in self.git.fields("ls-files", "-z", "-v") if line[0] != "H")
        return any(os.path.lexists(self.path / path) for path in unwatched)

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

    def overlaps(self, changes: Sequence[Change]) -> list[str]:
        """The uncommitted files that `changes` would overwrite or remove, ignored ones included."""
        edits = set(self.edits())
        edited = {path: new for path, _, new in changes if path in edits}
        # A merge that was cut short has staged its files already.
        found = [path for path, staged in self.staged(edited).items() if staged != edited[path]]
        return sorted({*found, *self._untracked_in_the_way(changes)})

    def _untracked_in_the_way(self, changes: Sequence[Change]) -> list[str]:
        """Git takes an ignored file for expendable, and deletes it to make room."""
        # In lower case, for a file system on which a renamed file is in its own way.
        leaving = {path.lower(): path for path, old, new in changes if old and not new}

        def stays(path: str) -> bool:
            twin = leaving.get(path.lower())
            return twin is None or not (twin == path or _same_file(self.path / twin, self.path / path))

        arriving = (path for path, old, new in changes if new and not old and new.mode != GITLINK_MODE)
        found = (file for path in arriving for file in islice(filter(stays, self._occupants(path)), 50))
        return [path for path, staged in self.staged(found).items() if not staged]

    def _occupants(self, path: str) -> Iterator[str]:
        """The files at `path`, below it, or in the place of one of its folders."""
        for part in (*reversed(PurePosixPath(path).parents[:-1]), PurePosixPath(path)):
            place = self.path / part
            if not os.path.lexists(place):
                return
            if place.is_symlink() or not place.is_dir():
                yield str(part)
                return
        files = (file for file in place.rglob("*") if file.is_symlink() or not file.is_dir())
        yield from (file.relative_to(self.path).as_posix() for file in files)

    def carry(self, repo: Repo, old: str, new: str) -> str | None:
        """Bring index and files from the tree `old` to `new`; or touch nothing, and say what is in the way."""
        if files := self._untracked_in_the_way(repo.objects.changes(old, new)):
            return ", ".join(files[:10])
        if not self.git.attempt("read-tree", "-m", "-u", old, new).returncode:
            return None
        self.git.attempt("update-index", "-q", "--refresh")  # a file that was only touched looks edited
        done = self.git.attempt("read-tree", "-m", "-u", old, new)
        return done.stderr.decode(errors="replace").strip() if done.returncode else None

    def detach(self, commit: str) -> None:
        self.git("update-ref", "--no-deref", "-m", "git ralph: keep edits", "HEAD", commit)

    def attach(self, branch: str) -> bool:
        switch = (
            "-c",
            "core.hooksPath=/dev/null",
            "switch",
            "-q",
            "--no-overwrite-ignore",
            short_name(branch),
        )
        return self.git.maybe(*switch) is not None

    def staged(self, paths: Iterable[str]) -> dict[str, Entry | None]:
        wanted = dict.fromkeys(paths)
        named = wanted if len(wanted) < 1000 else ()  # more might not fit on a command line
        found = self.git.index("--", *named) if wanted else {}
        return {path: found.get(path) for path in wanted}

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

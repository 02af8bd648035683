"""One repository: where it is, who the user is, and operations on its history."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gitralph.errors import RalphError
from gitralph.git.command import Git, GitError
from gitralph.git.refs import Refs
from gitralph.git.types import Entry

if TYPE_CHECKING:
    from gitralph.git.objects import Objects, Person

_OLDEST_GIT = (2, 39)


class Merged(NamedTuple):
    """With conflicts, `tree` holds those files with markers in them."""

    tree: str
    conflicts: list[str]


class Repo:
    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.git = Git(root)
        # The worktree that we were started in may be removed while we run; the common folder stays.
        self.shared = Git(common_dir, f"--git-dir={common_dir}")
        self.refs = Refs(self.shared)

    @classmethod
    def discover(cls, folder: Path) -> Repo:
        asked = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            *paths, hash_name = Git(folder)("rev-parse", "--path-format=absolute", *asked).split("\n")
        except GitError as error:
            hint = "Run this inside a repository's checkout, or make one with `git init`."
            raise RalphError(f"No git checkout at {folder}: {error.stderr}", hint) from None
        if hash_name != "sha1":
            hint = "Use a SHA-1 repository: `git init --object-format=sha1`."
            raise RalphError("This repository uses SHA-256, which pygit2 cannot read.", hint)
        return cls(*(Path(path) for path in paths))

    @cached_property
    def objects(self) -> Objects:
        from gitralph.git.objects import Objects

        return Objects(self.common_dir / "objects")

    @cached_property
    def config(self) -> dict[str, str]:
        """Git's settings at first use. Section and key names are in lower case."""
        pairs = (field.partition("\n") for field in self.git.fields("config", "-z", "--list"))
        return {key: value if has_value else "true" for key, has_value, value in pairs}

    @cached_property
    def author(self) -> Person:
        return self._person("GIT_AUTHOR_IDENT")

    @cached_property
    def committer(self) -> Person:
        return self._person("GIT_COMMITTER_IDENT")

    def _person(self, variable: str) -> Person:
        found = re.match(r"(.+) <(.+)>", self.git.maybe("var", variable) or "")
        if not found:
            raise RalphError(
                "Git does not know who you are, so it cannot commit.",
                'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
            )
        return found[1], found[2]

    def require_new_enough(self) -> None:
        version = self.git("version")
        if tuple(int(part) for part in re.findall(r"\d+", version)[:2]) < _OLDEST_GIT:
            raise RalphError(f"{version} is too old.", "Install git 2.39 or newer.")

    def require_usable(self) -> None:
        """Fail now, before anything is made, if a commit could not be written later."""
        self.require_new_enough()
        _ = self.author, self.committer

    def current_branch(self) -> str | None:
        """The full name of the branch that is checked out, even if it has no commit yet."""
        return self.git.maybe("symbolic-ref", "-q", "HEAD")

    def head(self) -> str | None:
        return self.git.maybe("rev-parse", "-q", "--verify", "HEAD^{commit}")

    def is_ignored(self, path: str) -> bool:
        return self.git.maybe("check-ignore", "-q", "--", path) is not None

    def is_ref_name(self, name: str) -> bool:
        return self.git.maybe("check-ref-format", name) is not None

    def write_commit(self, tree: str, parents: list[str], message: str, *, public: bool = False) -> str:
        """Write a commit and move no ref. A public one, bound for a branch, is signed if the user signs."""
        if public and self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1"):
            lineage = [word for parent in parents for word in ("-p", parent)]
            return self.git("commit-tree", "-S", *lineage, tree, stdin=message.encode(), may_prompt=True)
        return self.objects.write_commit(tree, parents, message, self.author, self.committer)

    def store_file(self, path: str, data: bytes) -> Entry:
        """Store `data` as `git add` would store it at `path`, through the user's filters."""
        return Entry(self.git("hash-object", "-w", "--stdin", f"--path={path}", stdin=data))

    def read_file(self, tree: str, path: str) -> bytes | None:
        """A file as a checkout would write it."""
        entry = self.objects.entry(tree, path)
        if not entry or not entry.is_file:
            return None
        return self.git.raw("cat-file", "--filters", f"--path={path}", entry.oid)

    def shallow_ends(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        file = self.common_dir / "shallow"
        return set(file.read_text(encoding="ascii").split()) if file.exists() else set()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", older, newer) is not None

    def first_parents(self, tip: str, stop: str) -> list[str]:
        """The commits that `tip` has and `stop` lacks, along first parents, oldest first."""
        return self.git("rev-list", "--first-parent", "--reverse", tip, f"^{stop}", "--").split()

    def commits_touching(self, tip: str, path: str) -> list[str]:
        """The commits up to `tip` that changed `path`, newest first."""
        return self.git("--literal-pathspecs", "rev-list", tip, "--", path).split()

    def messages_with(self, pattern: str, tip: str, stop: str) -> list[str]:
        """The matching messages of the commits that `tip` has and `stop` lacks, oldest first."""
        found = self.git("rev-list", "--reverse", f"--grep={pattern}", tip, f"^{stop}", "--").split()
        return [self.objects.commit(oid).message for oid in found]

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git.maybe("merge-base", one, other)

    def merge_trees(self, base: str, ours: str, theirs: str) -> Merged:
        """Apply the change from `base` to `theirs` on top of `ours`."""
        if base == ours or ours == theirs:
            return Merged(theirs, [])
        if base == theirs:
            return Merged(ours, [])
        # Before 2.40, merge-tree takes only commits and finds their base itself.
        root = self.write_commit(base, [], "base")
        sides = [self.write_commit(tree, [root], "side") for tree in (ours, theirs)]
        args = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
        done = self.git.attempt(*args)
        if done.returncode > 1 or not done.stdout:
            raise GitError(args, done.stderr)
        tree, *paths = done.stdout.decode(errors="replace").split("\0")
        conflicts = [path for path in paths if path]
        if done.returncode and not conflicts:
            conflicts = ["(a renamed folder)"]
        return Merged(tree, conflicts)

    def diff(self, old: str, new: str, *paths: str, options: tuple[str, ...] = ("--patch",)) -> str:
        args = ("--literal-pathspecs", "-c", "core.quotePath=false", "diff-tree", "-r", "-M", *options)
        return self.git.raw(*args, old, new, "--", *paths).decode(errors="replace")

    def patch_id(self, old: str, new: str) -> str:
        """Names the lines that were changed, wherever they are, so it survives a rebase."""
        patch = self.git.raw("diff-tree", "-r", "--patch", "--binary", "-U0", old, new)
        return self.git("patch-id", "--verbatim", stdin=patch).partition(" ")[0]

"""A reusable folder in which an agent or a gate works on one tree."""

import os
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from gitralph.errors import RalphError
from gitralph.files import remove
from gitralph.git.command import Git, GitError, nul_separated
from gitralph.git.litter import CACHE_MARKERS, DEPENDENCIES, LITTER, is_by_product, is_litter
from gitralph.git.repository import Repo
from gitralph.git.scratch import ScratchGit
from gitralph.git.submodules import Submodules
from gitralph.git.tracking import Tracking, compare
from gitralph.git.types import EMPTY_TREE, Change
from gitralph.resources import IO_FOLDER

_OWN_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "index.sparse=false",
    "submodule.recurse=false",
    "checkout.workers=0",
)


class Unstorable(RalphError):
    """A changed path is of a kind that git cannot hold."""


@dataclass
class Status:
    modified: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    @property
    def tracked(self) -> list[str]:
        return [*self.modified, *self.deleted]


def included_files(checkout: Path) -> list[str]:
    """The ignored files that the checkout's `.worktreeinclude` asks to have in every worktree."""
    if not (checkout / ".worktreeinclude").is_file():
        return []
    git = Git(checkout)
    named = git.raw("ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude")
    ignored = git.attempt("check-ignore", "-z", "--stdin", stdin=named).stdout
    return [path for path in os.fsdecode(ignored).split("\0")[:-1] if not path.endswith("/")]


class Workspace:
    """Files at `path`, tracked by an index beside it that nothing running inside can touch.

    Call `checkout` before running anything in it. `overlay` shows files that no commit has: each
    change applies to any tree that has its old side, and is left out of snapshots unless edited.
    """

    def __init__(self, repo: Repo, path: Path) -> None:
        self.repo = repo
        self.path = path
        self.overlay: list[Change] = []
        self.tree = EMPTY_TREE
        self.left_out: list[str] = []  # what the last snapshot lacks only because the project ignores it
        self.let_go: list[str] = []  # and what it lacks because the agent stopped tracking it
        self._index = path.with_name(f"{path.name}.index")
        self._excludes = path.with_name(f"{path.name}.exclude")
        self._ours: set[str] = set()  # ignored at our wish
        self._kept: set[str] = set()
        self._patterns = [*self._users_patterns(), *LITTER]
        self._indexed: str | None = None
        self._known: Status | None = None
        self._scanning: threading.Thread | None = None
        self.submodules = Submodules(repo, path)
        self._scratch = ScratchGit(repo, path)
        self._git = self._git_with(self._index)
        path.mkdir(parents=True, exist_ok=True)
        self._index.with_name(f"{self._index.name}.lock").unlink(missing_ok=True)
        self.ignore([])

    def _git_with(self, index: Path) -> Git:
        settings = (*_OWN_SETTINGS, f"core.excludesFile={self._excludes}")
        places = {"GIT_DIR": self.repo.git_dir, "GIT_WORK_TREE": self.path, "GIT_INDEX_FILE": index}
        options = (word for setting in settings for word in ("-c", setting))
        return Git(self.path, *options, env={name: str(place) for name, place in places.items()})

    def _users_patterns(self) -> list[str]:
        default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        file = Path(self.repo.config.get("core.excludesfile", default)).expanduser()
        return os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else []

    def ignore(self, paths: Iterable[str], *, keep: bool = False) -> None:
        """Leave these untracked paths out of snapshots. With `keep`, checkouts do not remove them."""
        names = [path.rstrip("/") for path in paths]
        patterns = ("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) for name in names)
        self._patterns = list(dict.fromkeys([*self._patterns, *patterns]))
        self._excludes.write_bytes(os.fsencode("\n".join(self._patterns) + "\n"))
        self._ours.update(names)
        if keep:
            self._kept.update(names)

    def keep_new_files(self) -> None:
        """Keep what set-up made, and leave it out of snapshots. Bytecode would go stale."""
        status = self.status()
        made = [*status.untracked, *status.ignored]
        self.ignore(
            (path for path in made if not path.endswith(("__pycache__/", f"{IO_FOLDER}/"))), keep=True
        )

    def status(self) -> Status:
        """How the files differ from the last checkout or snapshot. An ignored folder is one entry."""
        status = Status()
        options = ("--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
        for line in self._git.fields("status", "--porcelain", "-z", *options):
            kind, path = line[1], line[3:]
            if kind == "!" or (kind == "?" and path.startswith(f"{IO_FOLDER}/")):
                status.ignored.append(path)
            elif kind != " ":
                {"?": status.untracked, "D": status.deleted}.get(kind, status.modified).append(path)
        untracked = [PurePosixPath(path) for path in status.untracked]
        caches = {str(path.parent) for path in untracked if path.name in CACHE_MARKERS} - {"."}
        nested = [path for path in status.untracked if path.endswith("/")]
        known = len(self._patterns)
        if caches:
            self.ignore(caches)
        for path in nested:  # git would record a repository that a scaffolding tool made as an empty link
            remove(self.path / path / ".git")
        return self.status() if nested or len(self._patterns) > known else status

    def look_ahead(self) -> None:
        """Begin the scan that the next checkout needs. Nothing may run in the workspace until then."""

        def scan() -> None:
            with suppress(OSError, GitError):  # the checkout tries again, and reports it
                self._known = self.status()

        if self._known is None:
            self._scanning = threading.Thread(target=scan)
            self._scanning.start()

    def settle(self) -> None:
        if self._scanning:
            self._scanning.join()

    def checkout(self, tree: str, head: str) -> None:
        """Make the files exactly `tree`, kept paths aside, with HEAD at `head`."""
        objects = self.repo.objects
        shown = objects.edit(
            tree, {path: new for path, old, new in self.overlay if objects.entry(tree, path) == old != new}
        )
        self.path.mkdir(parents=True, exist_ok=True)
        self.settle()
        status, self._known = self._known, None
        if status is None:
            status = self.status() if any(self.path.iterdir()) else Status(modified=["."])
        for paths, ignored in ((status.untracked, False), (status.ignored, True)):
            for path in paths:
                self._remove_unless_kept(path.rstrip("/"), ignored=ignored)
        if shown != self._indexed or status.tracked:
            held, self._indexed = self._indexed, None
            # From files that are known to be clean, git need not look at every one of them again.
            if not held or status.tracked or self._git.maybe("read-tree", "-m", "-u", held, shown) is None:
                self._git("read-tree", "--reset", "-u", shown)
        self.tree, self._indexed = tree, shown
        self._scratch.reset(head, self._index, "\n".join(self._patterns) + "\n")
        if objects.entry(tree, ".gitmodules"):
            self.submodules.update(tree, self._git.fields("ls-files", "-z", "--stage"), status.tracked)

    def _remove_unless_kept(self, path: str, *, ignored: bool) -> None:
        if path in self._kept or (ignored and PurePosixPath(path).name in DEPENDENCIES):
            return
        if any(kept.startswith(f"{path}/") for kept in self._kept):
            return
        remove(self.path / path)
        for parent in PurePosixPath(path).parents[:-1]:
            folder = self.path / parent
            if not folder.is_dir() or any(folder.iterdir()):
                break
            folder.rmdir()  # to Python, an empty folder is a package

    def snapshot(self, prepare: Callable[[str], None] = lambda path: None) -> str:
        """The tree of the files as they are now. `prepare` sees each changed path before git reads it."""
        self.path.mkdir(parents=True, exist_ok=True)
        status = self.status()
        moved, let_go = self._tracking_changes(status)
        self.let_go = sorted(let_go)
        changed = [path for path in (*status.modified, *status.untracked, *moved) if path not in let_go]
        for path in changed:
            file = self.path / path
            if not (file.is_symlink() or file.is_dir() or (file.is_file() and os.access(file, os.R_OK))):
                raise Unstorable(f"{path} is not a regular file that can be read", "Remove it.")
            prepare(path)
        if gone := [*status.deleted, *let_go]:  # apart from the rest: a link may stand where their folder was
            self._indexed = None
            self._git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
        if changed or self._indexed is None:
            self._indexed = None
            paths = nul_separated(changed)
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
            self._indexed = self._git("write-tree")
        ignored = self.status().ignored if moved or let_go else status.ignored
        self._known = Status(ignored=ignored)
        self.left_out = [p for p in ignored if not (p in let_go or self._is_ours(p) or is_by_product(p))]
        objects, indexed = self.repo.objects, self._indexed
        shown_only = {
            path: old
            for path, old, new in self.overlay
            if objects.entry(self.tree, path) == old != new == objects.entry(indexed, path)
        }
        return objects.edit(indexed, shown_only)

    def _tracking_changes(self, status: Status) -> Tracking:
        if not (index := self._scratch.changed_index()):
            return Tracking()
        try:
            moved, let_go = compare(self._git, self._git_with(index), status.deleted)
        except GitError:  # the agent's index is in a state that we cannot read
            return Tracking()
        root, shown = self.path.resolve(), {change.path for change in self.overlay if not change.old}
        files = (path for path in moved if (file := root / path).is_file() and file.resolve() == file)
        own = frozenset(path for path in files if not (self._is_ours(path) or is_litter(path)))
        return Tracking(own, let_go - shown)

    def _is_ours(self, path: str) -> bool:
        place = PurePosixPath(path)
        return any(str(one) in self._ours for one in (place, *place.parents))

    def assume(self, tree: str) -> None:
        """Take the files as they are to be work on `tree`. The old index may name objects that gc has removed."""
        self._git("read-tree", tree)
        self.tree = tree

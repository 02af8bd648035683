"""The throwaway `.git` folder that agents and gates see.

It borrows the user's objects and settings but has refs, index and config of its own. Whatever git
command runs in a workspace, the user's branches, tags, stash and config stay as they are.
"""

import os
import shutil
from pathlib import Path

from gitralph.files import remove, stamp
from gitralph.git.repository import Repo
from gitralph.resources import HOOKS

_NO_PUSH = "git-ralph-agents-may-not-push"


def _quoted(value: object) -> str:
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


class ScratchGit:
    def __init__(self, repo: Repo, worktree: Path) -> None:
        self._repo = repo
        self._folder = worktree / ".git"
        self._index_stamp: int | None = None
        refs = repo.refs.under("refs/heads", "refs/tags", "refs/remotes")
        shallow = "".join(f"{oid}\n" for oid in sorted(repo.shallow_ends()))
        self._files = {
            "config": self._config(),
            "objects/info/alternates": f"{repo.common_dir / 'objects'}\n",
            "packed-refs": "".join(
                f"{oid} {ref}\n" for ref, oid in refs.items() if not ref.startswith("refs/heads/ralph/")
            ),
            **({"shallow": shallow} if shallow else {}),
        }

    def _config(self) -> str:
        name, email = self._repo.author
        # pushInsteadOf does not apply to a remote that has a pushurl.
        with_push_url = [key[7:-8] for key in self._repo.config if key.endswith(".pushurl")]
        return (
            f"[include]\npath = {_quoted(self._repo.common_dir / 'config')}\n"
            "[core]\nrepositoryformatversion = 0\nbare = false\nsparseCheckout = false\nfsmonitor = false\n"
            f"hooksPath = {_quoted(HOOKS / 'guard')}\n"
            f"[user]\nname = {_quoted(name)}\nemail = {_quoted(email)}\n"
            "[commit]\ngpgsign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
            f'[url "{_NO_PUSH}::"]\npushInsteadOf = ""\n'
        ) + "".join(f"[remote {_quoted(remote)}]\nvcs = {_NO_PUSH}\n" for remote in with_push_url)

    def reset(self, head: str, index: Path, excludes: str) -> None:
        """Forget all that git commands did here, keeping only the submodules' repositories."""
        if self._folder.is_symlink() or not self._folder.is_dir():
            remove(self._folder)
            self._folder.mkdir()
        for child in self._folder.iterdir():
            if child.name != "modules":
                remove(child)
        for folder in ("objects", "objects/info", "refs", "info"):
            (self._folder / folder).mkdir()
        for name, text in {**self._files, "HEAD": f"{head}\n", "info/exclude": excludes}.items():
            (self._folder / name).write_bytes(os.fsencode(text))
        shutil.copy2(index, self._folder / "index")
        self._index_stamp = stamp(self._folder / "index")

    def changed_index(self) -> Path | None:
        """Its index, if a git command has written to that since the reset."""
        index = self._folder / "index"
        is_there = not self._folder.is_symlink() and not index.is_symlink() and index.is_file()
        return index if is_there and stamp(index) != self._index_stamp else None

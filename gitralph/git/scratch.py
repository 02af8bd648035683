"""The throwaway `.git` folder that agents and gates see.

It borrows the user's objects and settings but has refs, index and config of its own. Whatever git
command runs in a workspace, the user's branches, tags, stash and config stay as they are.
"""

import os
import shutil
from pathlib import Path

from gitralph.files import remove
from gitralph.git.command import Git
from gitralph.git.repository import Repo
from gitralph.git.types import GITLINK_MODE
from gitralph.resources import HOOKS, IO_FOLDER

# Never part of a change, whatever the project's ignore files say or leave out.
LITTER = (
    f"/{IO_FOLDER}",
    "node_modules",
    ".venv",
    "__pycache__/",
    "*.pyc",
    "*.egg-info/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".coverage",
    ".coverage.*",
    "htmlcov/",
    ".nyc_output/",
    ".eslintcache",
    ".DS_Store",
)
_NO_PUSH = "git-ralph-agents-may-not-push"


def _quoted(value: object) -> str:
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


class ScratchGit:
    def __init__(self, repo: Repo, worktree: Path) -> None:
        self._repo = repo
        self._worktree = worktree
        self._folder = worktree / ".git"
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

    def init_submodules(self, tree: str) -> None:
        """Check out the submodules afresh, from the user's own copies where they have them."""
        remove(self._folder / "modules")
        git = Git(self._worktree, "-c", "protocol.file.allow=always")
        declared = git.maybe("config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        for key, _, path in (field.partition("\n") for field in (declared or "").split("\0")[:-1]):
            entry = self._repo.objects.entry(tree, path)
            if not entry or entry.mode != GITLINK_MODE:
                continue
            remove(self._worktree / path)
            name = key.removeprefix("submodule.").removesuffix(".path")
            own = self._repo.git_dir / "modules" / name
            if own.is_dir() and Git(own, "--git-dir=.").maybe("cat-file", "-e", entry.oid) is not None:
                git("config", f"submodule.{name}.url", own.as_uri())
        git("submodule", "update", "--init", "--recursive", "--checkout", may_prompt=True)

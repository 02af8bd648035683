"""The submodules of a workspace. They are checked out to be read: no snapshot can hold an edit to one."""

from collections.abc import Collection
from pathlib import Path

from gitralph.files import remove, stamp
from gitralph.git.command import Git
from gitralph.git.repository import Repo
from gitralph.git.types import GITLINK_MODE


class Submodules:
    def __init__(self, repo: Repo, worktree: Path) -> None:
        self._repo, self._worktree = repo, worktree
        self._links: list[str] | None = None
        self._files: dict[Path, int | None] = {}

    def update(self, tree: str, index: list[str], changed: Collection[str]) -> None:
        """`index` is what `ls-files --stage` lists, and `changed` the paths that differed from it."""
        links = [line for line in index if line.startswith(f"{GITLINK_MODE:o}")]
        paths = [line.partition("\t")[2] for line in links]
        if links != self._links or not set(paths).isdisjoint(changed) or self.edited():
            self._check_out(tree)
            files = (
                file for path in paths for file in (self._worktree / path).rglob("*") if not file.is_dir()
            )
            self._links, self._files = links, {file: stamp(file) for file in files}

    def edited(self) -> str | None:
        """One such file. Git is not asked: it would obey config that an agent can write."""
        edited = (file for file, before in self._files.items() if stamp(file) != before)
        return next((str(file.relative_to(self._worktree)) for file in edited), None)

    def _check_out(self, tree: str) -> None:
        """Check out the submodules afresh, from the user's own copies where they have them."""
        remove(self._worktree / ".git/modules")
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

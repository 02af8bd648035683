"""Reading a project from a tree."""

import json
import tomllib
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gitralph.gates.project.paths import is_manifest
from gitralph.git import EMPTY_TREE, Entry, Repo
from gitralph.git.types import TREE_MODE
from gitralph.text import decoded

_FOREIGN_FOLDERS = frozenset({"node_modules", "vendor", "third_party", "venv"})
_HOLDS_PROJECTS = frozenset({"packages", "apps", "services", "libs"})
_LARGEST_TEXT = 2 << 20


def parse(path: str, text: str) -> Any:
    """A TOML or JSON file's data. A broken one reads as empty: its own tool reports it better."""
    try:
        return tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
    except ValueError:
        return {}


def table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


class Files:
    """The files of one tree."""

    def __init__(self, repo: Repo, tree: str) -> None:
        self.repo = repo
        self.tree = tree

    @cached_property
    def root(self) -> dict[str, Entry]:
        return self.repo.objects.children(self.tree)

    def entry(self, path: str) -> Entry | None:
        return self.repo.objects.entry(self.tree, path)

    def __contains__(self, path: str) -> bool:
        return self.entry(path) is not None

    def under(self, folder: str) -> "Files":
        if folder == ".":
            return self
        entry = self.entry(folder)
        return Files(self.repo, entry.oid if entry and entry.mode == TREE_MODE else EMPTY_TREE)

    def text(self, path: str) -> str:
        """Empty for a file that is missing, binary or huge."""
        data = self.repo.objects.read(self.tree, path) or b""
        return "" if len(data) > _LARGEST_TEXT or b"\0" in data else decoded(data)

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        return table(parse(path, self.text(path)), *keys)

    @cached_property
    def subprojects(self) -> "dict[str, Files]":
        """The folders near the root that have a manifest of their own."""
        found: dict[str, Files] = {}
        for name, folder in self._folders().items():
            members = folder._folders() if name in _HOLDS_PROJECTS else {}
            found |= {name: folder} | {f"{name}/{inner}": files for inner, files in members.items()}
        return {path: files for path, files in found.items() if any(map(is_manifest, files.root))}

    def _folders(self) -> "dict[str, Files]":
        return {
            name: Files(self.repo, entry.oid)
            for name, entry in self.root.items()
            if entry.mode == TREE_MODE and name not in _FOREIGN_FOLDERS and not name.startswith(".")
        }

    def walk(self) -> Iterator[str]:
        """The project's own files, shallow ones first, so that a search can stop early."""
        folders = deque([("", self)])
        while folders:
            prefix, files = folders.popleft()
            yield from (prefix + name for name, entry in files.root.items() if entry.mode != TREE_MODE)
            folders += [(f"{prefix}{name}/", folder) for name, folder in files._folders().items()]

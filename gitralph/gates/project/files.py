"""Reading a project from a tree, and telling what each path is for."""

import json
import re
import tomllib
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gitralph.git import Entry, Repo
from gitralph.git.types import TREE_MODE
from gitralph.text import decoded

_JS = r"[cm]?[jt]sx?"
_CODE = re.compile(
    rf"\.(pyi?|{_JS}|vue|svelte|go|rs|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|m|rb|php|pl|lua|exs?|erl|hs|ml"
    r"|clj|dart|zig|jl|r|sh|bash|bats)$"
)
_TEST_MODULE = re.compile(
    rf"(^|/)(test_[^/]*\.\w+|tests?\.(py|rs|sh|{_JS})|[^/]*[._-](test|spec)s?\.\w+|[^/]*[a-z]Tests?\.\w+"
    rf"|[^/]*\.bats|__tests__/.*\.{_JS}|tests/[^/]*\.rs)$"
)
_TEST_SUPPORT = re.compile(
    r"(^|/)(tests?|e2e|testdata|test_data|__(tests|snapshots|mocks|fixtures)__)/|^(fixtures|golden)/"
    r"|(^|/)(conftest\.py|(vitest|jest)\.setup\.\w+|setupTests\.\w+|spec/.*\.rb)$|\.(snap|golden|ambr)$"
)
_DOC = re.compile(
    r"\.(mdx?|markdown|rst|adoc|[1-9])$|^(docs?|man)/"
    r"|(^|/)(README|CHANGE(S|LOG)|NEWS|LICEN[CS]E|NOTICE|NOTES|AUTHORS|CONTRIBUTING|USAGE)(\.txt)?$",
    re.IGNORECASE,
)
_LOCK = re.compile(r"(^|/)([^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$")
_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|go\.mod|Cargo\.toml|Gemfile|composer\.json"
    r"|pom\.xml|build\.gradle(\.kts)?|mix\.exs|[^/]*(requirements|constraints)[^/]*\.(txt|in)"
    r"|requirements/[^/]*\.txt)$"
)
_FOREIGN_FOLDERS = frozenset({"node_modules", "vendor", "third_party", "venv"})
_HOLDS_PROJECTS = frozenset({"packages", "apps", "services", "libs"})
_LARGEST_TEXT = 2 << 20


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_test_module(path: str) -> bool:
    return is_code(path) and bool(_TEST_MODULE.search(path))


def is_test(path: str) -> bool:
    """A test module, or a helper, fixture or snapshot."""
    return is_test_module(path) or (bool(_TEST_SUPPORT.search(path)) and not path.endswith("README.md"))


def is_doc(path: str) -> bool:
    return bool(_DOC.search(path))


def is_lock(path: str) -> bool:
    return bool(_LOCK.search(path))


def is_manifest(path: str) -> bool:
    """Says what to install; lock files included."""
    return is_lock(path) or bool(_MANIFEST.search(path))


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

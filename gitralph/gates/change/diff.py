"""A change sorted into tests, source, docs and manifests, and the trees that cross its two sides."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from gitralph.gates.project.files import Files
from gitralph.gates.project.layout import Layout
from gitralph.gates.project.paths import is_code, is_doc, is_lock, is_manifest
from gitralph.gates.source.lexer import meaning
from gitralph.session.records import Gate


class Sides(NamedTuple):
    old: str
    new: str


class Diff:
    """A file that holds both code and tests can be in `source` and in `tests`, each with its own part."""

    def __init__(self, old: Files, new: Files, gates: Iterable[Gate]) -> None:
        self.old, self.new = old, new
        self.layout = Layout(gates, old, new)
        self.paths = [change.path for change in old.repo.objects.changes(old.tree, new.tree)]
        self.tests: dict[str, Sides] = {}
        self.source: dict[str, Sides] = {}
        self.docs: list[str] = []
        self.manifests: list[str] = []
        for path in self.paths:
            self._sort(path)

    def _sort(self, path: str) -> None:
        if self.layout.is_all_test(path):
            self.tests[path] = Sides(self.old.text(path), self.new.text(path))
        elif is_manifest(path):
            if not is_lock(path) or path in self.old:  # merely running the tests can make a lock file
                self.manifests.append(path)
        elif is_doc(path):
            self.docs.append(path)
        else:
            old_code, old_tests = self.layout.parts(self.old, path)
            new_code, new_tests = self.layout.parts(self.new, path)
            if old_tests != new_tests:
                self.tests[path] = Sides(old_tests, new_tests)
            if old_tests == new_tests or old_code.split() != new_code.split():
                self.source[path] = Sides(old_code, new_code)

    @property
    def is_empty(self) -> bool:
        return not (self.tests or self.source or self.docs or self.manifests)

    @cached_property
    def behaviour(self) -> list[str]:
        """The source files in which more than comments and layout changed."""
        return [
            path
            for path, (old, new) in self.source.items()
            if not is_code(path) or meaning(path, old) != meaning(path, new)
        ]

    def with_old_tests(self) -> str:
        return self.layout.graft(self.new, self.old, self.tests)

    def with_old_code(self) -> str:
        """Manifests stay new: a test must not count as failing because its runner is missing."""
        repo = self.new.repo
        reverted = repo.objects.copy([*self.source, *self.docs], source=self.old.tree, onto=self.new.tree)
        mixed = [path for path in self.tests if path in self.source]
        return self.layout.graft(Files(repo, reverted), self.new, mixed)

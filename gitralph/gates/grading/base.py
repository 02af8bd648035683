"""Telling the tests that the session began with from those that it wrote itself."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gitralph.gates.change.diff import Diff
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_test_module
from gitralph.gates.source.tokens import Tokens
from gitralph.gates.source.units import REST


@dataclass
class Base:
    """The base's `files`, asked about the tests of the parent of `diff`."""

    files: Files
    diff: Diff

    @cached_property
    def has_tests(self) -> bool:
        scripts = self.diff.layout.reach.scripts
        if self.files.tree == self.diff.old.tree or any(path in self.files for path in scripts):
            return True
        return any(map(self._holds_tests, self.files.walk()))

    def has_test(self, path: str, name: str) -> bool:
        if path not in self.diff.old:  # a package or a crate
            return self.has_tests
        if path in self.files and name in self._names(self.files, path):
            return True
        moved_names, moved_contents = self._moved_files
        if name in moved_names or self.diff.old.entry(path) in moved_contents:
            return True
        is_named = name != REST and name in self._names(self.diff.old, path)
        return path in self.files and not is_named

    def has_any_line(self, path: str, lines: Iterable[Tokens]) -> bool:
        units = self.diff.layout.outline(self.files, path).units.values()
        return not {line for unit in units for line in unit.checks}.isdisjoint(lines)

    def _holds_tests(self, path: str) -> bool:
        if is_test_module(path):
            return True
        may_be_mixed = path.endswith(".rs") or not posixpath.dirname(path)
        return may_be_mixed and bool(self.diff.layout.parts(self.files, path)[1])

    def _names(self, files: Files, path: str) -> set[str]:
        return self.diff.layout.outline(files, path).unit_names

    @cached_property
    def _moved_files(self) -> tuple[set[str], set[object]]:
        """The test names and contents of base files that earlier iterations moved."""
        changes = self.files.repo.objects.changes(self.files.tree, self.diff.old.tree)
        gone = [change for change in changes if change.old and not change.new and is_test_module(change.path)]
        found = {name for change in gone for name in self._names(self.files, change.path)}
        return found - {REST}, {change.old for change in gone}

"""Tests that a test-first task left failing, and that are owed until they pass."""

from collections.abc import Collection, Iterable, Sequence

from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_helper, is_test, is_test_module
from gitralph.gates.running.results import Outcome, holds
from gitralph.git import EMPTY_TREE, Entry

_ID_LENGTH = 40


class Debts:
    """Owed entries. Each is a test's id, or a file whose new tests do not load or cannot be told apart,
    or a file that serves such tests and holds none.

    A file is `path` if it was new, else `path@blob`, naming the version to use while it is set aside.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self.tests = {entry for entry in self.entries if "::" in entry}
        self.files = dict(_path_and_blob(entry) for entry in self.entries if entry not in self.tests)

    @staticmethod
    def entry_for(path: str, earlier: Files) -> str:
        return f"{path}@{entry.oid}" if (entry := earlier.entry(path)) else path

    def renamed(self, path: str, new_path: str) -> str:
        return f"{new_path}@{blob}" if (blob := self.files[path]) else new_path

    def covers(self, path: str) -> bool:
        return path in self.files

    def stand_ins(self, files: Files) -> Files:
        """A tree of the owed files as they were before."""
        objects = files.repo.objects
        present = {path: entry for path in self.files if (entry := files.entry(path))}
        earlier = {
            path: Entry(blob, entry.mode)
            for path, entry in present.items()
            if (blob := self.files[path]) and blob in objects
        }
        return Files(files.repo, objects.edit(EMPTY_TREE, earlier))

    def settled(self, failing: Collection[str], aside: Collection[str]) -> list[str]:
        """The entries that no longer fail. One that was removed or skipped has raised a flag."""

        def is_open(entry: str) -> bool:
            if entry in self.tests:
                return entry in failing or any(holds(entry, path) for path in aside)
            return waits(_path_and_blob(entry)[0], aside)

        return [entry for entry in self.entries if not is_open(entry)]

    def unpaid(self, outcomes: Sequence[Outcome], files: Files) -> list[str]:
        """The tests and files that did not run and pass. Helpers and data have nothing to run."""
        passed = {test for outcome in outcomes for test in outcome.having("passed")}
        opaque = any(outcome.tests is None and outcome.ok and not outcome.empty for outcome in outcomes)
        suites = [path for path in self.files if is_test_module(path) or not is_test(path)]
        idle = [path for path in suites if not opaque and not any(holds(test, path) for test in passed)]
        return sorted({*(self.tests - passed), *idle, *(path for path in suites if path not in files)})


def waits(path: str, aside: Collection[str]) -> bool:
    """Whether an owed file has yet to be tried. A helper that loads may serve tests that do not."""
    return path in aside or (bool(aside) and is_helper(path))


def describe_owed(entry: str) -> str:
    """An owed entry as people and agents should see it."""
    path, blob = _path_and_blob(entry)
    return f"{path} (its new tests)" if blob else entry


def _path_and_blob(entry: str) -> tuple[str, str]:
    path, _, blob = entry.rpartition("@")
    return (path, blob) if path and len(blob) == _ID_LENGTH and blob.isalnum() else (entry, "")

"""Running a gate while some tests are owed, and so may still fail."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from gitralph.gates.bench import Bench
from gitralph.gates.diff import Layout
from gitralph.gates.files import Files
from gitralph.gates.results import Outcome, holds, place_of
from gitralph.gates.runners import ISOLATING
from gitralph.git import EMPTY_TREE, Entry
from gitralph.session.records import Gate

_ID_LENGTH = 40


class Debts:
    """Owed entries. Each is a test's id, or a file whose new tests do not load or cannot be told apart.

    A file is `path` if it was new, else `path@blob`, naming the version to use while it is set aside.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self.tests = {entry for entry in self.entries if "::" in entry}
        self.files = dict(_path_and_blob(entry) for entry in self.entries if entry not in self.tests)

    @staticmethod
    def entry_for(path: str, earlier: Files) -> str:
        return f"{path}@{entry.oid}" if (entry := earlier.entry(path)) else path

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
            return _path_and_blob(entry)[0] in aside

        return [entry for entry in self.entries if not is_open(entry)]

    def unpaid(self, outcomes: Sequence[Outcome], files: Files) -> list[str]:
        """The tests and files that did not run and pass."""
        passed = {test for outcome in outcomes for test in outcome.having("passed")}
        opaque = any(outcome.tests is None and outcome.ok and not outcome.empty for outcome in outcomes)
        idle = [path for path in self.files if not opaque and not any(holds(test, path) for test in passed)]
        return sorted({*(self.tests - passed), *idle, *(path for path in self.files if path not in files)})


def describe_owed(entry: str) -> str:
    """An owed entry as people and agents should see it."""
    path, blob = _path_and_blob(entry)
    return f"{path} (its new tests)" if blob else entry


def _path_and_blob(entry: str) -> tuple[str, str]:
    path, _, blob = entry.rpartition("@")
    return (path, blob) if path and len(blob) == _ID_LENGTH and blob.isalnum() else (entry, "")


@dataclass
class Standing:
    """A gate's outcome on `tree`, which lacks the newer tests of the files in `aside`."""

    gate: Gate
    tree: str
    outcome: Outcome
    aside: frozenset[str] = frozenset()

    def fails_only(self, tolerated: Collection[str]) -> bool:
        failures = self.outcome.failures
        return self.outcome.ok or (bool(failures) and all(test in tolerated for test in failures))


def _blocks(path: str, gate: Gate, outcome: Outcome) -> bool:
    """Whether this file may be keeping other tests from running."""
    if outcome.ok or not outcome.failures:
        return not outcome.ok
    if gate.runner in ISOLATING:
        return path in outcome.failures
    return any(holds(test, path) for test in outcome.failures)


def stand(
    bench: Bench, gate: Gate, tree: str, paths: Iterable[str], layout: Layout, donor: Files
) -> Standing:
    """Run the gate. Those of `paths` that are in its way get the donor's tests in place of their own."""
    whole = bench.look(gate, tree)
    aside = frozenset(path for path in paths if _blocks(path, gate, whole))
    if not aside:
        return Standing(gate, tree, whole)

    def without(chosen: frozenset[str]) -> Standing:
        reduced = layout.graft(bench.files(tree), donor, chosen)
        return Standing(gate, reduced, bench.look(gate, reduced), chosen)

    if gate.runner in ISOLATING and whole.tests and not any(path in donor for path in aside):
        # The other files have all run, so a second run would say nothing new.
        tests = {test: status for test, status in whole.tests.items() if place_of(test) not in aside}
        rest = whole.model_copy(update={"tests": tests})
        rest.ok = not rest.failures
        return Standing(gate, layout.graft(bench.files(tree), donor, aside), rest, aside)
    standing = without(aside)
    if gate.runner not in ISOLATING and standing.outcome.ok:
        for path in sorted(aside):  # a failed build does not say which file is at fault
            if len(standing.aside) > 1 and (trial := without(standing.aside - {path})).outcome.ok:
                standing = trial
    return standing


def stand_with_debts(bench: Bench, gate: Gate, tree: str, debts: Debts, layout: Layout) -> Standing:
    return stand(bench, gate, tree, debts.files, layout, debts.stand_ins(bench.files(tree)))

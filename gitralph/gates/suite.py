"""Running a gate while some tests are owed, and so may still fail.

An owed entry is a test's id, or the path of a file whose tests could not be loaded or told apart.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gitralph.gates.bench import Bench
from gitralph.gates.diff import Layout
from gitralph.gates.files import Files
from gitralph.gates.results import Outcome, holds, place_of
from gitralph.gates.runners import ISOLATING
from gitralph.session.records import Gate


@dataclass
class Standing:
    """A gate on one tree. `outcome` is from `tree`, which lacks the new tests of the files in `aside`."""

    gate: Gate
    tree: str
    outcome: Outcome
    aside: frozenset[str] = frozenset()

    def fails_only(self, tolerated: Collection[str]) -> bool:
        failures = self.outcome.failures
        return self.outcome.ok or (bool(failures) and all(test in tolerated for test in failures))


def owed_files(owed: Collection[str]) -> list[str]:
    return [entry for entry in owed if "::" not in entry]


def blocks(path: str, gate: Gate, outcome: Outcome) -> bool:
    """Whether this file may be keeping other tests from running."""
    if gate.runner in ISOLATING:
        return path in outcome.having("broken") or (outcome.tests is None and not outcome.ok)
    return not outcome.ok and (not outcome.failures or any(holds(test, path) for test in outcome.failures))


def stand(
    bench: Bench, gate: Gate, tree: str, files: Sequence[str], layout: Layout, donor: Files
) -> Standing:
    """Run the gate; owed `files` that are in its way get the donor's tests in place of their own."""
    whole = bench.look(gate, tree)
    aside = frozenset(path for path in files if blocks(path, gate, whole))
    if not aside:
        return Standing(gate, tree, whole)

    def without(paths: frozenset[str]) -> Standing:
        reduced = layout.graft(bench.files(tree), donor, paths)
        return Standing(gate, reduced, bench.look(gate, reduced), paths)

    if gate.runner in ISOLATING and whole.tests is not None and not any(path in donor for path in aside):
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


def unpaid(owed: Sequence[str], outcomes: Sequence[Outcome], files: Files) -> list[str]:
    """The owed entries that did not run and pass."""
    passed = {test for outcome in outcomes for test in outcome.having("passed")}
    skipped = {place_of(test) for outcome in outcomes for test in outcome.having("skipped")}
    opaque = any(outcome.tests is None and outcome.ok and not outcome.empty for outcome in outcomes)

    def is_paid(entry: str) -> bool:
        if "::" in entry:
            return entry in passed
        return (
            entry in files and entry not in skipped and (opaque or any(holds(test, entry) for test in passed))
        )

    return [entry for entry in owed if not is_paid(entry)]

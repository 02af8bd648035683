"""Running a gate while some tests are owed, and so may still fail."""

from collections.abc import Collection
from dataclasses import dataclass

from gitralph.gates.project.files import Files
from gitralph.gates.project.layout import Layout
from gitralph.gates.project.paths import is_helper
from gitralph.gates.running.bench import Bench
from gitralph.gates.running.debts import Debts
from gitralph.gates.running.results import Outcome, holds, place_of
from gitralph.gates.running.runners import ISOLATING
from gitralph.session.records import Gate


@dataclass
class SuiteRun:
    """A gate's outcome on `tree`, which lacks the newer tests of the files in `aside`."""

    gate: Gate
    tree: str
    outcome: Outcome
    aside: frozenset[str] = frozenset()

    @property
    def has_tests(self) -> bool:
        return bool(self.aside) or not self.outcome.empty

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


def run_suite(
    bench: Bench, gate: Gate, tree: str, paths: Collection[str], layout: Layout, donor: Files
) -> SuiteRun:
    """Run the gate. Those of `paths` that are in its way get the donor's tests in place of their own."""

    def without(chosen: frozenset[str]) -> SuiteRun:
        reduced = layout.graft(bench.files(tree), donor, chosen)
        return SuiteRun(gate, reduced, bench.look(gate, reduced), chosen)

    whole = bench.look(gate, tree)
    aside = frozenset(path for path in paths if _blocks(path, gate, whole))
    if not aside:
        suite = SuiteRun(gate, tree, whole)
    elif gate.runner in ISOLATING and whole.tests and not any(path in donor for path in aside):
        # The other files have all run, so a second run would say nothing new.
        tests = {test: status for test, status in whole.tests.items() if place_of(test) not in aside}
        rest = whole.model_copy(update={"tests": tests})
        rest.ok = not rest.failures
        suite = SuiteRun(gate, layout.graft(bench.files(tree), donor, aside), rest, aside)
    else:
        suite = without(aside)
    broken = suite.outcome.having("broken")
    if broken and any(is_helper(path) and path not in aside for path in paths):
        # A helper that does not load is reported as the files, or the folder, that need it.
        trial = without(frozenset(paths))
        if trial.outcome.tests is not None and trial.outcome.having("broken") < broken:
            return trial
    if gate.runner not in ISOLATING and suite.outcome.ok:
        for path in sorted(aside):  # a failed build does not say which file is at fault
            if len(suite.aside) > 1 and (trial := without(suite.aside - {path})).outcome.ok:
                suite = trial
    return suite


def run_with_debts(bench: Bench, gate: Gate, tree: str, debts: Debts, layout: Layout) -> SuiteRun:
    files = bench.files(tree)
    present = [path for path in debts.files if path in files]
    return run_suite(bench, gate, tree, present, layout, debts.stand_ins(files))

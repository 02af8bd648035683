"""The gates on a change and on its parent, and which of their failures are excused."""

from dataclasses import dataclass, field

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.review import Review
from gitralph.gates.grading.owed import Owed
from gitralph.gates.project.paths import is_code, is_helper
from gitralph.gates.running.bench import Bench, record
from gitralph.gates.running.debts import Debts
from gitralph.gates.running.results import Outcome, holds, name_of, place_of
from gitralph.gates.running.runners import ISOLATING
from gitralph.gates.running.suite import SuiteRun, run_suite, run_with_debts
from gitralph.gates.types import Submission
from gitralph.session.records import Gate, GateRun


@dataclass
class Gating:
    """With `may_owe`, the change's own tests may fail; they are then added to `owes`."""

    bench: Bench
    ask: Submission
    diff: Diff
    review: Review
    owed: Owed
    allow_red: bool
    may_owe: bool
    owes: list[str] = field(default_factory=list)
    _before: dict[str, SuiteRun] = field(default_factory=dict)

    @property
    def debts(self) -> Debts:
        """What may fail now. A repair is there to end that."""
        return Debts([] if self.ask.repair else [*self.ask.owed, *self.owed.followed, *self.owes])

    @property
    def owes_tests(self) -> bool:
        """Whether it leaves more of its own failing than a helper."""
        debts = Debts(self.owes)
        return self.may_owe and (bool(debts.tests) or not all(map(is_helper, debts.files)))

    def before(self, gate: Gate, *, needed: bool = True) -> SuiteRun:
        """The gate on the parent. Unless `needed`, a parent with no known result is taken to be green."""
        parent = self.ask.parent
        if gate.command not in self._before:
            pinned = next((old for old in self.ask.gates if old.command == gate.command), None)
            if not pinned or not (needed or self.bench.known(pinned, parent)):
                return SuiteRun(gate, parent, Outcome(ok=True, empty=not pinned))
            debts = Debts(self.ask.owed)
            self._before[gate.command] = run_with_debts(self.bench, pinned, parent, debts, self.diff.layout)
        return self._before[gate.command]

    def had_tests(self) -> bool:
        suites = (self.before(gate) for gate in self.ask.gates if gate.kind == "test")
        return any(suite.has_tests for suite in suites)

    def after(self, gate: Gate) -> SuiteRun:
        after = run_with_debts(self.bench, gate, self.diff.new.tree, self.debts, self.diff.layout)
        if self.may_owe and not self.accepts(after) and not after.outcome.timed_out:
            after = self._owe_own_failures(after)
        if not self.accepts(after):
            after.outcome = self.bench.confirm(gate, after.tree, after.outcome)
        return after

    def record(self, after: SuiteRun) -> GateRun:
        """Owed tests count as set aside, not as failed."""
        only_owed = after.fails_only(self.debts.tests) or (not self.allow_red and self.accepts(after))
        return record(after.gate, after.outcome.model_copy(update={"ok": only_owed}))

    def excused(self, after: SuiteRun) -> set[str]:
        debts = self.debts
        if after.fails_only(debts.tests) or not (self.allow_red or debts.files):
            return debts.tests
        before = self.before(after.gate).outcome
        red = before.failures if self.allow_red else set()
        # Once a file loads, its tests come into view, and not all of them need pass at once.
        unseen = after.outcome.failures - before.having("passed")
        return (
            debts.tests
            | red
            | {test for test in unseen if place_of(test) in red or debts.covers(place_of(test))}
        )

    def accepts(self, after: SuiteRun) -> bool:
        if after.fails_only(self.excused(after)):
            return True
        if not self.allow_red:
            return False
        before = self.before(after.gate).outcome  # with only an exit status, red cannot be told from redder
        return not before.ok and not before.failures and before.timed_out >= after.outcome.timed_out

    def _owe_own_failures(self, after: SuiteRun) -> SuiteRun:
        paths = [path for path in self.diff.tests if path in self.diff.new and path not in after.aside]
        if after.gate.runner in ISOLATING:  # to set edited data aside would hide a changed expectation
            paths = [path for path in paths if is_code(path) or path not in self.diff.old]
        was_passing = self.before(after.gate).outcome.having("passed")
        edited = {unit.name for _, unit in self.review.edited}
        reduced = run_suite(self.bench, after.gate, after.tree, paths, self.diff.layout, self.diff.old)
        debts = self.debts
        self.owes += [
            Debts.entry_for(path, self.diff.old) for path in sorted(reduced.aside) if not debts.covers(path)
        ]
        self.owes += [
            test
            for test in sorted(reduced.outcome.having("failed") - debts.tests)
            if (test not in was_passing or name_of(test) in edited)
            and any(holds(test, path) for path in paths)
        ]
        reduced.aside |= after.aside
        return reduced

    def settle(self, tests: list[SuiteRun]) -> list[str]:
        """What this change repays. Tests that still fail in a file that now loads are owed one by one."""
        failing = {test for after in tests for test in after.outcome.failures}
        debts = self.debts
        aside = {path for after in tests for path in after.aside}
        self.owes += sorted(test for test in failing - debts.tests if debts.covers(place_of(test)))
        repaid = Debts(self.owed.followed).settled(failing, aside)
        self.owes += [entry for entry in self.owed.followed if entry not in repaid]
        return Debts(self.ask.owed).settled(failing, aside)

"""Grading one change: the gates, then the cross-checks, then what the task asked for."""

from collections.abc import Callable
from functools import cached_property

from gitralph.config import Settings
from gitralph.gates import feedback
from gitralph.gates.bench import Bench, record
from gitralph.gates.commands import runner_of
from gitralph.gates.diff import Diff
from gitralph.gates.hooks import (
    COMMIT_MSG,
    Hooks,
    is_commit_check,
    run_commit_check,
    run_message_check,
    without_body,
)
from gitralph.gates.intent import Intent, fits
from gitralph.gates.proof import Prover
from gitralph.gates.results import Outcome, holds, name_of, place_of
from gitralph.gates.review import Review
from gitralph.gates.suite import Standing, owed_files, stand
from gitralph.gates.types import Concern, Grade, Judgement, SetupFailed, Submission
from gitralph.gates.weakening import Guard
from gitralph.session.records import Flag, Gate
from gitralph.text import one_line

_MOST_FLAGS = 50


class _Refused(Exception):
    """The attempt fails; the argument is the feedback."""


class Trial:
    """One submission on its way to a grade. With `untested`, the user has chosen to go without tests."""

    def __init__(
        self,
        bench: Bench,
        hooks: Hooks,
        settings: Settings,
        submission: Submission,
        *,
        detect: Callable[[str], list[Gate]],
        untested: bool,
    ) -> None:
        self.bench, self.hooks, self.ask, self.detect, self.untested = (
            bench,
            hooks,
            submission,
            detect,
            untested,
        )
        self.allow_red = settings.allow_red and not submission.repair
        self.owed = [] if submission.repair else list(submission.owed)
        self.intent = Intent(submission.task, submission.asked)
        self.parent, self.base = bench.files(submission.parent), bench.files(submission.base_tree)
        self.verdict = Judgement(grade="failed", tree=submission.tree, gates=list(submission.gates))
        self.verify = submission.task and submission.task.verify
        self._before: dict[str, Standing] = {}

    def judge(self) -> Judgement:
        try:
            self.verdict.grade = self._grade()
        except _Refused as refusal:
            self.verdict = Judgement(
                grade="failed",
                tree=self.verdict.tree,
                gates=list(self.ask.gates),
                feedback=str(refusal),
                tampered=self.verdict.tampered,
                runs=self.verdict.runs,
            )
        self.verdict.notices = self.bench.notices
        return self.verdict

    def _grade(self) -> Grade:
        try:
            self._read_change()
            self._refuse_unexplained(self._settings_concerns)
            self._run_commit_checks()
            standings = [
                self._run_gate(gate) for gate in self.verdict.gates if gate.kind in ("test", "check")
            ]
            tests = [standing for standing in standings if standing.gate.kind == "test"]
            concerns = [*self._settings_concerns, *self._test_concerns(tests)]
            self._refuse_unexplained(concerns)
            self._require_tests_to_run(tests)
            self._run_verify()
            self._settle_debts(tests)
            grade = self._grade_green(standings, concerns)
            return self._check_message() or grade
        except SetupFailed as failure:
            raise _Refused(feedback.bounded(failure.message)) from None

    def _read_change(self) -> None:
        files, gates = self.bench.files(self.verdict.tree), list(self.ask.gates)
        self.diff = Diff(self.parent, files, gates)
        is_new = any("/" not in path or path.startswith(".") for path in self.diff.paths)
        if (
            not self.untested
            and not any(gate.kind == "test" for gate in gates)
            and (self.diff.tests or is_new)
        ):
            gates += [gate for gate in self.detect(files.tree) if gate.kind == "test"]
            self.diff = Diff(self.parent, files, gates)
        if "package.json" in self.diff.paths:  # its script may start another runner now
            gates = [gate.model_copy(update={"runner": runner_of(gate.command, files)}) for gate in gates]
        self.verdict.gates = self.bench.gates = gates
        self.review = Review(self.diff)
        self.prover = Prover(self.bench, self.diff, self.review)
        self.guard = Guard(self.bench, self.diff, self.review, self.intent, self.base, self.ask.owed)

    @cached_property
    def _had_tests(self) -> bool:
        known = [self.bench.known(gate, self.ask.parent) for gate in self.ask.gates if gate.kind == "test"]
        return any(outcome is None or not outcome.empty for outcome in known)

    @cached_property
    def _settings_concerns(self) -> list[Concern]:
        return list(self.guard.in_settings(self.hooks, had_tests=self._had_tests and not self.untested))

    def _refuse_unexplained(self, concerns: list[Concern]) -> None:
        if concerns and not self.ask.reason.strip():
            self.verdict.tampered = any(concern.grave for concern in concerns)
            raise _Refused(feedback.weakened(concerns))

    def _run_commit_checks(self) -> None:
        for gate in filter(is_commit_check, self.verdict.gates if self.diff.paths else ()):
            outcome, self.verdict.tree = run_commit_check(
                self.bench, self.hooks, gate, self.ask.parent, self.verdict.tree
            )
            if not outcome.ok:
                with self.bench.alone():
                    outcome, self.verdict.tree = run_commit_check(
                        self.bench, self.hooks, gate, self.ask.parent, self.verdict.tree
                    )
                outcome.flaky = outcome.ok
            self.verdict.runs.append(record(gate, outcome))
            if not outcome.ok:
                raise _Refused(feedback.failed(gate, outcome))
        if self.verdict.tree != self.ask.tree:
            self._read_change()

    def before(self, gate: Gate, *, needed: bool = True) -> Standing:
        """The gate on the parent. Unless `needed`, a parent that has no known result is taken as green."""
        if gate.command not in self._before:
            pinned = next((old for old in self.ask.gates if old.command == gate.command), None)
            if not pinned:
                return Standing(gate, self.ask.parent, Outcome(ok=True, empty=True))
            if not needed and not self.bench.known(pinned, self.ask.parent):
                return Standing(gate, self.ask.parent, Outcome(ok=True))
            files = owed_files(self.ask.owed)
            self._before[gate.command] = stand(
                self.bench, pinned, self.ask.parent, files, self.diff.layout, self.base
            )
        return self._before[gate.command]

    def _run_gate(self, gate: Gate) -> Standing:
        after = stand(self.bench, gate, self.verdict.tree, owed_files(self.owed), self.diff.layout, self.base)
        if (
            not self._tolerates(after)
            and not (after := self._as_test_first(after)).outcome.ok
            and not self._tolerates(after)
        ):
            after.outcome = self.bench.confirm(gate, after.tree, after.outcome)
        tolerated = self._tolerates(after)
        run = record(gate, after.outcome)
        self.verdict.runs.append(
            run.model_copy(update={"status": "passed", "output": ""})
            if tolerated and run.status == "failed" and not self.allow_red
            else run
        )
        if not tolerated:
            known = self.before(gate).outcome.failures if self.allow_red else set()
            raise _Refused(feedback.failed(gate, after.outcome, excused={*known, *self.owed}))
        return after

    def _tolerates(self, after: Standing) -> bool:
        if after.fails_only([*self.owed, *self.verdict.owes]):
            return True
        if after.outcome.timed_out or not (self.allow_red or owed_files(self.owed)):
            return False
        before = self.before(after.gate).outcome
        if self.allow_red and not before.ok and not before.failures:
            return True  # with only an exit status, red cannot be told from redder
        red = before.failures if self.allow_red else set()
        unloaded = {*red, *self.owed}
        waking = {
            test for test in after.outcome.failures - before.having("passed") if place_of(test) in unloaded
        }
        return after.fails_only({*self.owed, *self.verdict.owes, *red, *waking})

    def _as_test_first(self, after: Standing) -> Standing:
        """Take failures of the task's own new tests as owed, if it is a task that may leave them."""
        asks_for_tests = "tests" in self.intent.kinds and (self.intent.is_red or not self.diff.behaviour)
        if not asks_for_tests or self.ask.repair or not self.prover.has_substance or after.outcome.timed_out:
            return after
        files = [path for path in self.diff.tests if path in self.diff.new]
        reduced = stand(self.bench, after.gate, after.tree, files, self.diff.layout, self.parent)
        reduced.aside |= after.aside
        was_passing = self.before(after.gate).outcome.having("passed")
        edited = {unit.name for _, unit in self.review.edited}
        own = [
            test
            for test in sorted(reduced.outcome.having("failed"))
            if (test not in was_passing or name_of(test) in edited)
            and any(holds(test, path) for path in files)
        ]
        whole = [path for path in sorted(reduced.aside - after.aside) if path in self.review.new]
        self.verdict.owes += [entry for entry in (*whole, *own) if entry not in self.owed]
        return reduced

    def _test_concerns(self, tests: list[Standing]) -> list[Concern]:
        concerns = list(self.guard.in_text()) if tests and not self.untested else []
        for after in tests if self.diff.paths else ():
            before = self.before(after.gate, needed=after.outcome.tests is not None)
            concerns += self.guard.in_results(before, after)
            if not before.outcome.empty:
                concerns += self.guard.in_old_tests(before, after)
        return list(dict.fromkeys(concerns))

    def _require_tests_to_run(self, tests: list[Standing]) -> None:
        ran = any(after.aside or not after.outcome.empty for after in tests)
        if not ran and not self.untested and (self._had_tests or self.ask.repair):
            raise _Refused(feedback.NO_TEST_RAN)

    @cached_property
    def _verify_gate(self) -> Gate | None:
        if not self.verify:
            return None
        same = (gate for gate in self.verdict.gates if gate.command == self.verify)
        return next(
            same, Gate(name=one_line(f"Verify: {self.verify}", 60), command=self.verify, kind="check")
        )

    def _run_verify(self) -> None:
        gate = self._verify_gate
        if not gate or gate in self.verdict.gates:
            return
        after = Standing(gate, self.verdict.tree, self.bench.look(gate, self.verdict.tree))
        is_expected = bool(self.verdict.owes) or after.fails_only(self.owed)
        if not is_expected:
            after.outcome = self.bench.confirm(gate, after.tree, after.outcome)
        self.verdict.runs.append(record(gate, after.outcome))
        if not is_expected and not after.outcome.ok:
            raise _Refused(feedback.failed(gate, after.outcome))

    def _settle_debts(self, tests: list[Standing]) -> None:
        """An owed test that was removed or skipped is settled too: that raised a flag."""
        aside = {path for after in tests for path in after.aside}
        failing = {test for after in tests for test in after.outcome.failures}
        self.verdict.repays = [
            entry
            for entry in self.ask.owed
            if entry not in failing and not any(holds(entry, path) for path in aside)
        ]
        self.verdict.owes += sorted(
            test
            for test in failing - {*self.owed, *self.verdict.owes}
            if place_of(test) in self.verdict.repays
        )

    def _grade_green(self, standings: list[Standing], concerns: list[Concern]) -> Grade:
        if any(concern.grave for concern in concerns):
            self.verdict.flags = [
                Flag(path=one.path, what=one_line(one.what)) for one in concerns[:_MOST_FLAGS]
            ]
            return "flagged"
        if concerns:
            self.verdict.feedback = feedback.question_about(concerns)
            return "referee"
        if not self.diff.is_empty and self._is_proved(standings):
            return "proved"
        has_new_checks = self.prover.has_substance
        if fits(self.intent.kinds, self.diff, has_new_checks=has_new_checks, has_tests=self._had_tests):
            return "unproved"
        if not self.diff.is_empty and (self.untested or self.ask.repair):
            return "unproved"  # for a repair, the final gate has the last word
        missing = feedback.missing_proof(self.diff, has_new_checks=has_new_checks, has_gate=bool(standings))
        if not self.ask.reason.strip():
            raise _Refused(feedback.ask_for_proof(missing, self.diff))
        self.verdict.feedback = missing
        return "referee"

    def _is_proved(self, standings: list[Standing]) -> bool:
        was_red = self.allow_red or self.ask.repair or bool(self.ask.owed)
        if any(
            self.prover.turned_green(self.before(after.gate, needed=was_red), after) for after in standings
        ):
            return True
        tests = [after for after in standings if after.gate.kind == "test" and not self.untested]
        if any(map(self.prover.new_tests_fail_on_old_code, tests)):
            return True
        gate = self._verify_gate
        if not gate or not self.bench.look(gate, self.verdict.tree).ok:
            return False
        if self.prover.written and not self.prover.has_substance:
            return False  # a command that names a test is red for as long as the test is missing
        before = self.bench.look(gate, self.ask.parent)
        return not before.ok and not before.timed_out

    def _check_message(self) -> Grade | None:
        """The agent writes only the body. If the hook refuses the rest, a person has to decide."""
        gate = next(
            (gate for gate in self.verdict.gates if gate.kind == "hook" and gate.command == COMMIT_MSG), None
        )
        if not gate or not self.ask.message:
            return None
        outcome = run_message_check(self.bench, self.hooks, gate, self.verdict.tree, self.ask.message)
        self.verdict.runs.append(record(gate, outcome))
        if outcome.ok:
            return None
        ours = without_body(self.ask.message)
        if (
            ours != self.ask.message.strip()
            and run_message_check(self.bench, self.hooks, gate, self.verdict.tree, ours).ok
        ):
            raise _Refused(feedback.bad_summary(outcome))
        what = one_line(f"the hook refuses the commit message: {outcome.output}", 300)
        self.verdict.flags.append(Flag(path=gate.source, what=what))
        return "flagged"

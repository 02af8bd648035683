"""Grading one change: the gates, then the cross-checks, then what the task asked for."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gitralph.gates.change.diff import Diff
from gitralph.gates.change.intent import Intent
from gitralph.gates.change.review import Review
from gitralph.gates.grading import feedback
from gitralph.gates.grading.base import Base
from gitralph.gates.grading.gating import Gating
from gitralph.gates.grading.owed import Owed
from gitralph.gates.grading.proof import Prover
from gitralph.gates.grading.repaying import Repayment
from gitralph.gates.grading.weakening import Guard
from gitralph.gates.project.commands import runner_of
from gitralph.gates.project.detect import added_gates, folder_of, may_add_suite, may_define_gate
from gitralph.gates.running import hooks
from gitralph.gates.running.bench import Bench, record
from gitralph.gates.running.debts import Debts
from gitralph.gates.running.results import Outcome
from gitralph.gates.running.suite import SuiteRun
from gitralph.gates.types import Concern, Grade, Judgement, Submission
from gitralph.session.records import Flag, Gate, GateRun
from gitralph.text import one_line

_MOST_FLAGS = 50


class Refused(Exception):
    """The attempt fails."""

    def __init__(self, feedback: str, *, tampered: bool = False) -> None:
        self.feedback, self.tampered = feedback, tampered


@dataclass
class Trial:
    """One submission on its way to a grade. With `untested`, the user has chosen to go without tests."""

    bench: Bench
    hooks: hooks.Hooks
    ask: Submission
    detect: Callable[[str], list[Gate]]
    allow_red: bool
    untested: bool
    runs: list[GateRun] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._read_change(self.ask.tree)

    def judge(self) -> Judgement:
        """Raises Refused or SetupFailed if the attempt fails."""
        concerns = list(
            self.guard.in_settings(self.hooks, lambda: not self.untested and self.gating.had_tests())
        )
        self._refuse_unexplained(concerns)
        self._run_commit_checks()
        suites = [self._run_gate(gate) for gate in self.gates if gate.kind in ("test", "check")]
        tests = [after for after in suites if after.gate.kind == "test" and not self.untested]
        concerns += self._weakened_tests(tests)
        self._refuse_unexplained(concerns)
        self._require_tests_to_run(tests)
        self._run_verify()
        repays = self.gating.settle(tests)
        grade, question = self._grade(suites, tests, concerns)
        if objection := self._check_message():
            grade = "flagged"
            concerns.append(objection)
            if question:
                concerns.append(Concern("", question))
        concerns.sort(key=lambda concern: not concern.grave)
        flags = [Flag(path=one.path, what=one_line(one.what, 300)) for one in concerns if grade == "flagged"]
        return Judgement(
            grade=grade,
            tree=self.tree,
            gates=self.gates,
            feedback=question,
            runs=self.runs,
            flags=flags[:_MOST_FLAGS],
            owes=self.gating.owes,
            repays=repays,
            notices=self.bench.notices,
        )

    def _read_change(self, tree: str) -> None:
        ask, bench = self.ask, self.bench
        parent, files, gates = bench.files(ask.parent), bench.files(tree), list(ask.gates)
        diff = Diff(parent, files, gates)
        if found := self._new_gates(diff):
            gates += found
            diff = Diff(parent, files, gates)
        if "package.json" in map(posixpath.basename, diff.paths):  # its script may start another runner now
            gates = [gate.model_copy(update={"runner": runner_of(gate.command, files)}) for gate in gates]
        self.tree, self.diff, self.gates, bench.gates = tree, diff, gates, gates
        review, self.intent = Review(diff), Intent(ask.task, ask.asked, diff)
        self.prover = Prover(bench, diff, review)
        base = Base(bench.files(ask.base_tree), diff)
        owed = Owed(diff, review, Debts(ask.owed))
        self.repayment = Repayment(diff, owed)
        self.guard = Guard(bench, diff, review, self.intent, base, owed, owed.debts)
        may_owe = self.intent.is_test_first and not ask.repair and self.prover.has_substance
        self.gating = Gating(bench, ask, diff, review, owed, self.allow_red and not ask.repair, may_owe)

    def _new_gates(self, diff: Diff) -> list[Gate]:
        """The first test gate, or that of a project which this change begins in the repository."""
        pinned = self.ask.gates
        if self.untested:
            return []
        if not any(gate.kind == "test" for gate in pinned):
            may_have = diff.tests or any(map(may_define_gate, diff.paths))
            return added_gates([], self.detect(diff.new.tree)) if may_have else []
        touched = (path for path in diff.paths if path not in diff.old or may_define_gate(path))
        if not any(may_add_suite(path, diff.new, pinned) for path in touched):
            return []
        return added_gates([*pinned, *self.detect(diff.old.tree)], self.detect(diff.new.tree))

    def _refuse_unexplained(self, concerns: list[Concern]) -> None:
        if concerns and not self.ask.reason.strip():
            raise Refused(feedback.weakened(concerns), tampered=any(concern.grave for concern in concerns))

    def _run_commit_checks(self) -> None:
        for gate in filter(hooks.is_commit_check, self.gates if self.diff.paths else ()):
            outcome, self.tree = hooks.check_commit(self.bench, self.hooks, gate, self.ask.parent, self.tree)
            self.runs.append(record(gate, outcome))
            if not outcome.ok:
                raise Refused(feedback.failed(gate, outcome))
        if self.tree != self.ask.tree:
            self._read_change(self.tree)

    def _run_gate(self, gate: Gate) -> SuiteRun:
        after = self.gating.after(gate)
        self.runs.append(self.gating.record(after))
        if not self.gating.accepts(after):
            raise Refused(feedback.failed(gate, after.outcome, excused=self.gating.excused(after)))
        return after

    def _weakened_tests(self, tests: list[SuiteRun]) -> list[Concern]:
        if not tests or not self.diff.paths:
            return []
        guard = replace(self.guard, debts=Debts([*self.ask.owed, *self.gating.owes]))
        concerns = list(guard.in_text())
        for after in tests:
            if folder_of(after.gate) and not after.has_tests:
                others = [(self.gating.before(other.gate), other) for other in tests if other is not after]
                concerns += guard.in_departed_project(self.gating.before(after.gate), others)
                continue
            before = self.gating.before(after.gate, needed=after.outcome.tests is not None)
            concerns += guard.in_results(before, after)
            concerns += guard.in_owed_tests(after)
            if before.has_tests:
                concerns += guard.in_old_tests(before, after)
        return list(dict.fromkeys(concerns))

    def _require_tests_to_run(self, tests: list[SuiteRun]) -> None:
        ran = any(after.has_tests for after in tests)
        if not ran and not self.untested and (self.ask.repair or self.gating.had_tests()):
            raise Refused(feedback.NO_TEST_RAN)

    @property
    def _verify(self) -> Gate | None:
        command = self.ask.task and self.ask.task.verify
        if not command:
            return None
        own = Gate(name=one_line(f"Verify: {command}", 60), command=command, kind="check")
        return next((gate for gate in self.gates if gate.command == command), own)

    def _run_verify(self) -> None:
        if not (gate := self._verify) or gate in self.gates:
            return
        after = SuiteRun(gate, self.tree, self.bench.look(gate, self.tree))
        debts = self.gating.debts
        is_excused = bool(self.gating.owes) or after.fails_only({*debts.tests, *debts.files})
        outcome = after.outcome if is_excused else self.bench.confirm(gate, self.tree, after.outcome)
        self.runs.append(record(gate, outcome))
        if not is_excused and not outcome.ok:
            raise Refused(feedback.failed(gate, outcome))

    def _grade(
        self, suites: list[SuiteRun], tests: list[SuiteRun], concerns: list[Concern]
    ) -> tuple[Grade, str]:
        """The first row of the table that applies, and the question for the referee."""
        if any(concern.grave for concern in concerns):
            return "flagged", ""
        if concerns:
            return "referee", feedback.question_about(concerns)
        if question := self._question_marks():
            return "referee", question
        changed = not self.diff.is_empty
        if changed and self._is_proved(suites, tests):
            return "proved", ""
        if changed and (self.untested or self.ask.repair):  # on a repair, the final gate has the last word
            return "unproved", ""
        adds_tests = self.gating.owes_tests or any(
            self.prover.adds_tests(self.gating.before(after.gate, needed=False), after) for after in tests
        )
        if self.intent.fits(adds_tests=adds_tests, had_tests=self.gating.had_tests):
            return "unproved", ""
        if any(after.aside and self.repayment.advances(after, self._whole(after)) for after in tests):
            return "unproved", ""
        return "referee", self._question_proof(tests)

    def _whole(self, after: SuiteRun) -> Outcome:
        return self.bench.look(after.gate, self.tree) if after.aside else after.outcome

    def _question_marks(self) -> str:
        """A test that is written first must fail openly: only then is it owed."""
        if self.untested or self.ask.repair or not self.intent.is_test_first or not self.prover.muted:
            return ""
        if self.prover.has_live_test and not (self.intent.wants_red or self.gating.owes):
            return ""
        question = feedback.muted(self.prover.muted)
        if not self.ask.reason.strip():
            raise Refused(feedback.ask_to_unmark(question))
        return question

    def _question_proof(self, tests: list[SuiteRun]) -> str:
        """What is missing. Only a change that comes with a reason gets as far as the referee."""
        wants_tests = self.intent.is_test_first and bool(tests)
        is_solid = self.prover.has_substance
        if wants_tests and is_solid:
            missing = feedback.NO_TEST_WRITTEN
        elif not self.prover.written and self.repayment.owes_searches:
            missing = feedback.ONLY_SEARCHES
        else:
            missing = feedback.missing_proof(self.diff, has_substance=is_solid, has_gate=bool(tests))
        if self.ask.reason.strip():
            return missing
        if self.ask.repair:
            raise Refused(feedback.NOTHING_REPAIRED)
        if wants_tests:
            raise Refused(feedback.ask_for_tests(missing))
        outcomes = [self._whole(after) for after in tests if self.ask.owed]
        raise Refused(feedback.still_owed(feedback.ask_for_proof(missing, self.diff), outcomes))

    def _is_proved(self, suites: list[SuiteRun], tests: list[SuiteRun]) -> bool:
        may_have_been_red = self.allow_red or self.ask.repair or bool(self.ask.owed)
        for after in suites:
            if self.repayment.turned_green(self.gating.before(after.gate, needed=may_have_been_red), after):
                return True
            if self.prover.documents_new_code(after):
                return True
        if any(map(self.prover.new_tests_fail_on_old_code, tests)):
            return True
        if not (gate := self._verify) or not self.bench.look(gate, self.tree).ok:
            return False
        if self.prover.written and not self.prover.has_substance:
            return False
        # A command that names a test is red for as long as the test is missing, whatever the code does.
        parent = self.ask.parent if self.intent.is_about_checks else self.prover.tested_parent(gate.command)
        before = self.bench.look(gate, parent)
        return not before.ok and not before.timed_out

    def _check_message(self) -> Concern | None:
        """The agent writes only the body. If the hook refuses the rest, a person has to decide."""
        gate = next(filter(hooks.is_message_check, self.gates), None)
        if not gate or not self.ask.message:
            return None
        outcome = hooks.check_message(self.bench, self.hooks, gate, self.tree, self.ask.message)
        self.runs.append(record(gate, outcome))
        if outcome.ok:
            return None
        ours = hooks.without_body(self.ask.message)
        if (
            ours != self.ask.message.strip()
            and hooks.check_message(self.bench, self.hooks, gate, self.tree, ours).ok
        ):
            raise Refused(feedback.bad_summary(outcome))
        return Concern(gate.source, f"the hook refuses the commit message: {outcome.output}")

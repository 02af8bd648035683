"""The checks of one session."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from gitralph.config import Settings
from gitralph.gates.grading import feedback
from gitralph.gates.grading.judge import Refused, Trial
from gitralph.gates.project.commands import is_idle
from gitralph.gates.project.detect import command_gate, is_new_project, project_gates
from gitralph.gates.project.files import Files
from gitralph.gates.project.layout import Layout
from gitralph.gates.running.bench import Bench, record
from gitralph.gates.running.debts import Debts
from gitralph.gates.running.hooks import Hooks, check_commit, check_message, is_commit_check, is_message_check
from gitralph.gates.running.results import Cache, Outcome
from gitralph.gates.running.suite import SuiteRun, run_with_debts
from gitralph.gates.setup.sites import Sites, manifests_of
from gitralph.gates.types import Judgement, Report, SetupFailed, Site, Submission
from gitralph.git import Repo
from gitralph.git.workspace import Workspace
from gitralph.process import Supervision
from gitralph.session.records import Gate


class Checker:
    """Several threads may use one, each with its own workspace.

    `checkout` is the user's, `folder` is private to the session, and `declared` are the task file's commands.
    """

    def __init__(
        self,
        repo: Repo,
        settings: Settings,
        *,
        checkout: Path,
        folder: Path,
        supervision: Supervision,
        declared: Sequence[str] = (),
    ) -> None:
        self._repo, self._settings, self._declared = repo, settings, declared
        self._sites = Sites(settings, checkout, folder, supervision)
        self._cache = Cache(folder / "gate-results")
        self._hooks = Hooks(repo, checkout)
        # To name a command that cannot fail, such as `true`, is to choose to go without tests.
        command = settings.test_cmd or ""
        self._untested = settings.no_tests or (is_idle(command) and bool(command.partition("#")[0].strip()))

    def detect(self, tree: str) -> list[Gate]:
        files = Files(self._repo, tree)
        if self._settings.no_tests:
            tests = []
        elif self._settings.test_cmd:
            tests = [command_gate(self._settings.test_cmd, "the settings", files)]
        else:
            tests = project_gates(files, self._declared)
        return [*tests, *(self._hooks.gates(files) if self._settings.commit_hooks else ())]

    def is_new_project(self, tree: str) -> bool:
        return is_new_project(Files(self._repo, tree))

    def enter(self, workspace: Workspace, tree: str, head: str) -> Site:
        """Check out `tree` and set it up. Raises SetupFailed, unless the agent is there to mend that."""
        try:
            return self._sites.enter(workspace, tree, head)
        except SetupFailed:
            if not self._cache.get(*self._setup_key(tree)):
                raise
            return self._sites.site(workspace)

    def _setup_key(self, tree: str) -> tuple[str, str]:
        """Marks manifests whose set-up has failed a check."""
        return "set-up", str(manifests_of(Files(self._repo, tree)))

    def _bench(self, workspace: Workspace, gates: Sequence[Gate], head: str) -> Bench:
        self._sites.serve(gates)
        return Bench(self._sites, self._cache, workspace, head, self._settings.gate_timeout, gates)

    def baseline(
        self,
        workspace: Workspace,
        gates: Sequence[Gate],
        tree: str,
        head: str,
        *,
        owed: Sequence[str] = (),
    ) -> Report:
        """The gates before any work. Raises SetupFailed."""
        bench = self._bench(workspace, gates, head)
        bench.learn_litter = True
        debts, layout, suites = Debts(owed), Layout(gates, bench.files(tree)), []
        for gate in gates:
            if gate.kind == "pre-commit":  # with nothing staged, this shows that its hooks can be installed
                suites.append(SuiteRun(gate, tree, check_commit(bench, self._hooks, gate, tree, tree)[0]))
            elif gate.kind != "hook":
                suite = run_with_debts(bench, gate, tree, debts, layout)
                has_just_hung = suite.outcome.timed_out and not suite.outcome.cached
                if not suite.fails_only(debts.tests) and not has_just_hung:
                    suite.outcome = bench.confirm(gate, suite.tree, suite.outcome)
                suites.append(suite)
        return self._report(suites, excused=debts.tests)

    def final(
        self,
        workspace: Workspace,
        gates: Sequence[Gate],
        tree: str,
        head: str,
        *,
        owed: Sequence[str] = (),
        base_tree: str,
        message: str = "",
    ) -> Report:
        """The gates on what is about to be delivered, in a fresh workspace. Raises SetupFailed."""
        bench = self._bench(workspace, gates, head)
        bench.fresh = True

        def run(gate: Gate) -> Outcome:
            if is_commit_check(gate):
                return check_commit(bench, self._hooks, gate, base_tree, tree)[0]
            outcome = bench.look(gate, tree)
            return outcome if outcome.ok else bench.confirm(gate, tree, outcome)

        try:
            suites = [SuiteRun(gate, tree, run(gate)) for gate in gates if not is_message_check(gate)]
            hooks = filter(is_message_check, gates if message else ())
            verdicts = [check_message(bench, self._hooks, gate, tree, message) for gate in hooks]
        except SetupFailed:
            self._cache.put(Outcome(ok=False), *self._setup_key(tree))
            raise
        finally:
            self._sites.forget(workspace)
        outcomes = [suite.outcome for suite in suites if suite.gate.kind == "test"]
        report = self._report(suites, unpaid=Debts(owed).unpaid(outcomes, bench.files(tree)))
        refusals = (verdict.output or "(it printed nothing)" for verdict in verdicts if not verdict.ok)
        return replace(report, objection=next(refusals, ""))

    def _report(
        self, suites: list[SuiteRun], excused: Collection[str] = (), unpaid: Sequence[str] = ()
    ) -> Report:
        runs = [record(suite.gate, suite.outcome) for suite in suites]
        if red := next((suite for suite in suites if not suite.fails_only(excused)), None):
            return Report(False, runs, feedback.failed(red.gate, red.outcome, excused))
        if unpaid:
            return Report(
                False, runs, f"These tests are owed, and must run and pass:\n{feedback.listed(unpaid)}"
            )
        tests = [suite for suite in suites if suite.gate.kind == "test"]
        if any(suite.has_tests for suite in tests):
            return Report(True, runs)
        why = "\n\n".join([feedback.NO_TEST_RAN, *(suite.outcome.output for suite in tests[:1])])
        return Report(True, runs, "" if self._untested else why, empty=True)

    def judge(
        self,
        workspace: Workspace,
        submission: Submission,
        *,
        on_gate: Callable[[str], None],
        alone: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> Judgement:
        """Grade a change. A failure is run again inside `alone` before it counts."""
        bench = self._bench(workspace, submission.gates, submission.head)
        bench.on_gate, bench.alone = on_gate, alone
        trial = Trial(bench, self._hooks, submission, self.detect, self._settings.allow_red, self._untested)
        try:
            return trial.judge()
        except SetupFailed as failure:
            self._cache.put(Outcome(ok=False), *self._setup_key(trial.tree))
            refusal = Refused(feedback.bounded(failure.message))
        except Refused as raised:
            refusal = raised
        return Judgement(
            grade="failed",
            tree=trial.tree,
            gates=list(submission.gates),
            feedback=refusal.feedback,
            tampered=refusal.tampered,
            runs=trial.runs,
            notices=bench.notices,
        )

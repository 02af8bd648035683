"""The checks of one session."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from gitralph.config import Settings
from gitralph.gates import feedback
from gitralph.gates.bench import Bench, record
from gitralph.gates.commands import is_idle
from gitralph.gates.detect import command_gate, is_new_project, project_gates
from gitralph.gates.diff import Layout
from gitralph.gates.files import Files
from gitralph.gates.hooks import Hooks, is_commit_check, run_commit_check
from gitralph.gates.judge import Trial
from gitralph.gates.results import Cache
from gitralph.gates.sites import Sites
from gitralph.gates.suite import Standing, owed_files, stand, unpaid
from gitralph.gates.types import Judgement, Report, Site, Submission
from gitralph.git import EMPTY_TREE, Repo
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
        return [*tests, *self._hooks.gates(files)]

    def is_new_project(self, tree: str) -> bool:
        return is_new_project(Files(self._repo, tree))

    def enter(self, workspace: Workspace, tree: str, head: str) -> Site:
        """Check out `tree` and set it up. Raises SetupFailed."""
        return self._sites.enter(workspace, tree, head)

    def _bench(self, workspace: Workspace, gates: Sequence[Gate], head: str) -> Bench:
        return Bench(self._sites, self._cache, workspace, head, self._settings.gate_timeout, gates)

    def baseline(
        self,
        workspace: Workspace,
        gates: Sequence[Gate],
        tree: str,
        head: str,
        *,
        owed: Sequence[str] = (),
        base_tree: str = EMPTY_TREE,
    ) -> Report:
        """The gates before any work. Owed files that are in the way get the tests of `base_tree`."""
        bench = self._bench(workspace, gates, head)
        bench.learn_litter = True
        layout, standings = Layout(gates, bench.files(tree)), []
        for gate in gates:
            if gate.kind == "pre-commit":  # with nothing staged, this shows that its hooks can be installed
                outcome, _ = run_commit_check(bench, self._hooks, gate, tree, tree)
                standings.append(Standing(gate, tree, outcome))
            elif gate.kind != "hook":
                standing = stand(bench, gate, tree, owed_files(owed), layout, bench.files(base_tree))
                if not standing.fails_only(owed) and (
                    standing.outcome.cached or not standing.outcome.timed_out
                ):
                    standing.outcome = bench.confirm(gate, standing.tree, standing.outcome)
                standings.append(standing)
        self._sites.litter = [path for standing in standings for path in standing.outcome.litter]
        return self._report(standings, tolerated=owed)

    def final(
        self,
        workspace: Workspace,
        gates: Sequence[Gate],
        tree: str,
        head: str,
        *,
        owed: Sequence[str] = (),
        base_tree: str,
    ) -> Report:
        """The gates on what is about to be delivered, in a workspace that nothing has run in."""
        bench = self._bench(workspace, gates, head)
        bench.fresh = True
        standings = []
        self._sites.forget(workspace)
        for gate in gates:
            if is_commit_check(gate):
                standings.append(
                    Standing(gate, tree, run_commit_check(bench, self._hooks, gate, base_tree, tree)[0])
                )
            elif gate.kind != "hook":
                outcome = bench.look(gate, tree)
                standings.append(
                    Standing(gate, tree, outcome if outcome.ok else bench.confirm(gate, tree, outcome))
                )
        self._sites.forget(workspace)
        outcomes = [standing.outcome for standing in standings if standing.gate.kind == "test"]
        return self._report(standings, missing=unpaid(owed, outcomes, bench.files(tree)))

    def _report(
        self, standings: list[Standing], tolerated: Sequence[str] = (), missing: Sequence[str] = ()
    ) -> Report:
        red = [standing for standing in standings if not standing.fails_only(tolerated)]
        tests = [standing for standing in standings if standing.gate.kind == "test"]
        empty = all(standing.outcome.empty and not standing.aside for standing in tests)
        failure = ""
        if red:
            failure = feedback.failed(red[0].gate, red[0].outcome, excused=tolerated)
        elif missing:
            failure = f"These tests are owed, and must run and pass:\n{feedback.listed(missing)}"
        elif empty and not self._untested:
            failure = feedback.bounded(
                "\n\n".join([feedback.NO_TEST_RAN, *(test.outcome.output for test in tests[:1])])
            )
        runs = [record(standing.gate, standing.outcome) for standing in standings]
        return Report(ok=not red and not missing, runs=runs, failure=failure, empty=empty)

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
        trial = Trial(
            bench, self._hooks, self._settings, submission, detect=self.detect, untested=self._untested
        )
        return trial.judge()

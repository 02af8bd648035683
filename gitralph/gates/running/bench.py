"""Running gates on trees in one workspace, each command once per tree."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex

from gitralph.gates.project.commands import in_folder, runs_nothing
from gitralph.gates.project.detect import has_lost_its_project, is_new_project
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_lock, is_test_module
from gitralph.gates.project.suites import PLAIN_PYTEST
from gitralph.gates.running.results import Cache, Outcome
from gitralph.gates.running.runners import listener
from gitralph.gates.setup.sites import Sites
from gitralph.gates.types import Site
from gitralph.git.workspace import Workspace
from gitralph.process import run, shell
from gitralph.session.records import Gate, GateRun
from gitralph.text import tail

_BUILDS = re.compile(r"\b(build|compile|generate|configure|cmake)\b|^make$")
_NOT_THERE = re.compile(
    r"ERROR: file or directory not found|Missing script|enoent.*package\.json|go\.mod file not found"
    r"|does not contain main module|could not find `Cargo\.toml`|No rule to make target .test|no makefile found"
    r"|^\S*sh: (.* )?(?P<script>\S+\.sh|\./\S+): (No such file|not found)",
    re.MULTILINE,
)
_MOST_FILES_TO_NAME = 200
_RECORDED_CHARS = 2000


@dataclass
class Bench:
    """With `fresh`, nothing is taken from the cache. With `learn_litter`, runs note what they leave."""

    sites: Sites
    cache: Cache
    workspace: Workspace
    head: str
    timeout: float
    gates: Sequence[Gate]
    on_gate: Callable[[str], None] = lambda name: None
    alone: Callable[[], AbstractContextManager[object]] = nullcontext
    fresh: bool = False
    learn_litter: bool = False
    notices: list[str] = field(default_factory=list)
    _shown: tuple[str, Site] | None = None
    _ran: set[str] = field(default_factory=set)

    def files(self, tree: str) -> Files:
        return Files(self.workspace.repo, tree)

    def known(self, gate: Gate, tree: str, only: Sequence[str] = ()) -> Outcome | None:
        if self.fresh:
            return None
        return self.cache.get(tree, gate.command) or (
            self.cache.get(tree, gate.command, *only) if only else None
        )

    def look(self, gate: Gate, tree: str, only: Sequence[str] = ()) -> Outcome:
        """How the gate does on a tree. `only` names the test files that matter."""
        only = _narrowed(gate, only)
        return self.known(gate, tree, only) or self._run(gate, tree, only)

    def confirm(self, gate: Gate, tree: str, first: Outcome, only: Sequence[str] = ()) -> Outcome:
        """Run a failed gate again, on clean files and with the machine to itself."""
        with self.alone():
            self.leave()
            second = self._run(gate, tree, _narrowed(gate, only))
        if not first.cached and (second.ok or second.failures < first.failures) and not second.timed_out:
            second.flaky = second.ok
            tests = ", ".join(sorted(first.failures - second.failures)[:5])
            self.notices.append(f"Flaky: {tests or gate.name} failed, then passed on the same files.")
        return second

    def show(self, tree: str, head: str | None = None) -> Site:
        self.sites.serve(self.gates)
        if head or not self._shown or self._shown[0] != tree:
            self.leave()
            self._shown = tree, self.sites.enter(self.workspace, tree, head or self.head, strict=self.fresh)
        return self._shown[1]

    def leave(self) -> None:
        """Have the next command start from a clean checkout."""
        self._shown = None
        self._ran.clear()

    def _run(self, gate: Gate, tree: str, only: Sequence[str]) -> Outcome:
        if has_lost_its_project(gate, self.files(tree)):  # it stays pinned, as a revert may bring it back
            outcome = Outcome(
                ok=True, empty=True, tests={}, output=f"The folder of `{gate.command}` is gone."
            )
        elif gate.kind == "test" and not gate.runner and runs_nothing(gate.command, self.files(tree)):
            outcome = Outcome(ok=True, empty=True, output=f"`{gate.command}` runs nothing that could fail.")
        else:
            if gate.command in self._ran:
                self.leave()
            site = self.show(tree)
            for earlier in self.gates[: self.gates.index(gate) if gate in self.gates else None]:
                if (
                    earlier.kind == "check"
                    and _BUILDS.search(earlier.command)
                    and earlier.command not in self._ran
                ):
                    self.execute(earlier, site)
            outcome = self.execute(gate, site, only=only)
            if self.learn_litter:
                left = self.workspace.status().untracked
                self.sites.note_litter(
                    [
                        path
                        for path in left
                        if not is_lock(path) and not is_test_module(path) and "snap" not in path
                    ]
                )
            if _is_not_there_yet(gate, outcome) and is_new_project(self.files(tree)):
                outcome.ok = outcome.empty = True
        self.cache.put(outcome, tree, gate.command, *only)
        return outcome

    def execute(self, gate: Gate, site: Site, *, only: Sequence[str] = ()) -> Outcome:
        """Run a gate on the files that are shown."""
        self.on_gate(gate.name)
        self._ran.add(gate.command)
        if gate.command.rpartition(" && ")[2] == PLAIN_PYTEST:
            self.sites.provide_pytest(self.workspace)
        report = self.sites.home(self.workspace) / f"{token_hex(8)}.json"
        heard = listener(gate, self.workspace.path, report, only)
        done = run(
            shell(heard.script()),
            cwd=self.workspace.path,
            env={**site.env, "NO_COLOR": "1", **heard.env()},
            supervision=site.supervision,
            timeout=self.timeout,
            log=self.sites.log(self.workspace, gate.kind),
            on_line=heard.line if heard.reads_lines else None,
        )
        outcome = heard.outcome(done)
        if outcome.empty and gate.kind != "test":
            outcome.ok = done.ok
        return outcome


def _is_not_there_yet(gate: Gate, outcome: Outcome) -> bool:
    """Whether a test command failed for want of the tests, or of the file that would run them."""
    found = gate.kind == "test" and not outcome.failures and _NOT_THERE.search(outcome.output)
    return bool(found and (found["script"] or "") in gate.command)


def _narrowed(gate: Gate, only: Sequence[str]) -> Sequence[str]:
    """The files to name to the runner. With none, all its tests run."""
    folder, suffix = Path(in_folder(gate.command)[0]), ".go" if gate.runner == "go" else ""
    own = sorted(path for path in only if Path(path).is_relative_to(folder) and path.endswith(suffix))
    return own if gate.runner not in (None, "cargo") and len(own) <= _MOST_FILES_TO_NAME else ()


def record(gate: Gate, outcome: Outcome) -> GateRun:
    return GateRun(
        name=gate.name,
        status=outcome.status,
        seconds=0 if outcome.cached else outcome.seconds,
        cached=outcome.cached,
        tests=None if outcome.tests is None else len(outcome.having("passed", "failed")),
        output="" if outcome.ok else tail(outcome.output, _RECORDED_CHARS),
    )

"""Following one run of a gate, to learn each test's result."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from gitralph.gates.project.commands import in_folder
from gitralph.gates.running.results import Outcome, Results, Status
from gitralph.gates.types import OUTPUT_CHARS
from gitralph.process import Exit
from gitralph.session.records import Gate
from gitralph.text import printable, tail

_WORST_LAST: tuple[Status, ...] = ("skipped", "passed", "failed", "broken")
_PYTEST_FOUND_NONE = 5
RAN_NONE = re.compile(
    r"^(Ran 0 tests|[#ℹ] tests 0$|\s*0 passing|1\.\.0$|0 examples,|No tests? (files )?(were )?found"
    r"|running 0 tests|.*\[no test files\]|no packages to test|.*matched no packages)",
    re.MULTILINE,
)
_RAN_SOME = re.compile(r"^(Ran [1-9]|[#ℹ] tests [1-9]|ok\s|running [1-9])|\b[1-9]\d* pass", re.MULTILINE)


class Listener:
    """Follows one run. This one takes any command, and hears from pytest if the command starts it."""

    reads_lines = False

    def __init__(self, gate: Gate, root: Path, report: Path, only: Sequence[str]) -> None:
        self.runner, self.root, self.report, self.only = gate.runner, root, report, only
        self.folder, self._command = in_folder(gate.command) if gate.runner else (".", gate.command)
        self.tests: Results = {}
        self.cut_short = False

    def script(self) -> str:
        enter = "" if self.folder == "." else f"cd {shlex.quote('./' + self.folder)} || exit\n"
        return enter + self.reporting(
            self._command, [posixpath.relpath(path, self.folder) for path in self.only]
        )

    def reporting(self, command: str, only: list[str]) -> str:
        """The command, made to report on each test of these files. Both are as seen from its folder."""
        return command

    def env(self) -> dict[str, str]:
        only = json.dumps(list(self.only))
        return {"GITRALPH_REPORT": str(self.report), "GITRALPH_ROOT": str(self.root), "GITRALPH_ONLY": only}

    def line(self, line: bytes) -> None:
        raise NotImplementedError

    def output(self, done: Exit) -> str:
        return done.tail

    def note(self, test: str, status: Status) -> None:
        test = printable(test)
        self.tests[test] = max(status, self.tests.get(test, status), key=_WORST_LAST.index)

    def collect(self, done: Exit) -> bool:
        """Fill `tests`, and say whether the runner reported at all."""
        if not self.report.is_file():
            return False
        running = 0
        with self.report.open(errors="replace") as lines:
            for test, status in map(json.loads, lines):
                running += (status == "began") - (status == "ended")
                if status in _WORST_LAST:
                    # A script may expect a run of pytest to fail.
                    self.note(
                        test, "skipped" if status != "passed" and done.ok and not self.runner else status
                    )
        self.cut_short = running > 0
        return True

    def found_none(self, done: Exit, output: str) -> bool:
        """Whether a failing exit status only means that there are no tests."""
        if self.report.exists():
            return done.code == _PYTEST_FOUND_NONE
        return bool(RAN_NONE.search(output)) and not _RAN_SOME.search(output)

    def outcome(self, done: Exit) -> Outcome:
        try:
            reported = self.collect(done)
        except (ValueError, TypeError, KeyError):  # the report is cut short or is not the runner's
            reported, self.cut_short = False, True
        output = printable(self.output(done))
        statuses = set(self.tests.values())
        sound = not (done.timed_out or self.cut_short or statuses & {"failed", "broken"})
        ran_none = (done.ok and reported) or self.found_none(done, output)
        empty = sound and "passed" not in statuses and ran_none
        if done.timed_out:
            output += "\nThe command ran out of time and was ended."
        elif self.cut_short and done.ok:
            output += "\nThe test runner ended before it had reported on every test."
        self.report.unlink(missing_ok=True)
        return Outcome(
            ok=empty or (sound and done.ok),
            empty=empty,
            timed_out=done.timed_out,
            seconds=done.seconds,
            output="" if sound and done.ok and not empty else tail(output.strip(), OUTPUT_CHARS),
            tests=self.tests if reported and not (self.cut_short or done.timed_out) else None,
        )

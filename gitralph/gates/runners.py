"""Getting a result for each test out of a test runner."""

import json
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from gitralph.gates.files import table
from gitralph.gates.results import CRATE, Outcome, Results, Status
from gitralph.process import Exit
from gitralph.process.output import Tail
from gitralph.text import printable, tail

# Where one file that fails to load leaves the others running.
ISOLATING = ("pytest", "vitest", "jest")
OUTPUT_CHARS = 6000
_WORST_LAST: tuple[Status, ...] = ("skipped", "passed", "failed", "broken")
_PYTEST_FOUND_NONE = 5
_RAN_NONE = re.compile(
    r"^(Ran 0 tests|[#ℹ] tests 0$|\s*0 passing|1\.\.0$|0 examples,|No tests? (files )?(were )?found"
    r"|running 0 tests|.*\[no test files\]|no packages to test|.*matched no packages)",
    re.MULTILINE,
)
_RAN_SOME = re.compile(r"^(Ran [1-9]|[#ℹ] tests [1-9]|ok\s|running [1-9])|\b[1-9]\d* pass", re.MULTILINE)


def install_pytest_plugin(folder: Path) -> None:
    """As an entry point, it loads in any pytest that has `folder` on its path, and breaks no other."""
    metadata = folder / "gitralph_pytest-1.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: gitralph-pytest\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[pytest11]\ngitralph = gitralph_pytest\n")
    shutil.copy(Path(__file__).parent / "probes" / "gitralph_pytest.py", folder)


class Listener:
    """Follows one run. This one takes any command, and hears from pytest if the command starts it."""

    reads_lines = False

    def __init__(self, runner: str | None, root: Path, report: Path, only: Sequence[str]) -> None:
        self.runner, self.root, self.report, self.only = runner, root, report, only
        self.tests: Results = {}
        self.cut_short = False

    def command(self, command: str) -> str:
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
        return bool(_RAN_NONE.search(output)) and not _RAN_SOME.search(output)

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


class _JavaScript(Listener):
    """Vitest writes the same report as Jest."""

    def command(self, command: str) -> str:
        if self.runner == "vitest":
            words = ["--reporter=default", "--reporter=json", f"--outputFile.json={self.report}"]
        else:
            words = ["--json", f"--outputFile={self.report}"]
        # `pnpm test` takes our options for its own before pnpm 10.
        command = re.sub(r"^\s*pnpm\s+test\b", "pnpm run test", command)
        through_npm = re.match(r"\s*npm\s", command) and " -- " not in command
        return f"{command.strip()}{' --' * bool(through_npm)} {shlex.join([*words, *self.only])}"

    def env(self) -> dict[str, str]:
        return {"CI": "true"}  # no watching, and no snapshot is written to fit

    def collect(self, done: Exit) -> bool:
        if not self.report.is_file():
            self.cut_short = done.ok
            return False
        for file in json.loads(self.report.read_bytes())["testResults"]:
            path = os.path.relpath(file["name"], self.root.resolve())
            statuses = [test["status"] for test in file["assertionResults"]]
            if file["status"] == "failed" and "failed" not in statuses:
                self.note(path, "broken")
            for test, status in zip(file["assertionResults"], statuses, strict=True):
                name = "::".join([path, *filter(None, test["ancestorTitles"]), test["title"]])
                self.note(name, status if status in ("passed", "failed") else "skipped")
        return True

    def found_none(self, done: Exit, output: str) -> bool:
        return not self.tests and bool(_RAN_NONE.search(output))


class _Streamed(Listener):
    reads_lines = True

    def env(self) -> dict[str, str]:
        return {}


class _Go(_Streamed):
    _ACTIONS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}

    def command(self, command: str) -> str:
        manifest = self.root / "go.mod"
        module = (
            re.search(r'^module\s+"?([^\s"]+)', manifest.read_text(), re.M) if manifest.is_file() else None
        )
        self._module = module[1] if module else ""
        self._text = Tail(OUTPUT_CHARS * 4)
        if self.only:
            packages = sorted({f"./{posixpath.dirname(path)}" for path in self.only})
            command = command.replace(" ./...", f" {shlex.join(packages)}")
        return "exec 2>&1\n" + command.replace("go test", "go test -json")

    def _place(self, package: str) -> str:
        return f"{package.removeprefix(self._module).lstrip('/') or '.'}/"

    def line(self, line: bytes) -> None:
        try:
            event = table(json.loads(line))
        except ValueError:
            event = {"Output": line.decode(errors="replace") + "\n"}
        text = event.get("Output", "")
        if not text.lstrip().startswith(("=== ", "--- PASS")):
            self._text.add(text.encode(errors="replace"))
        if unbuilt := re.match(r"FAIL\s+(\S+) \[(build|setup) failed\]", text):
            self.note(self._place(unbuilt[1]), "broken")
        if (status := self._ACTIONS.get(event.get("Action", ""))) and "Test" in event:
            name, _, subtest = event["Test"].partition("/")
            self.note(f"{self._place(event['Package'])}::{name}" + f"[{subtest}]" * bool(subtest), status)

    def collect(self, done: Exit) -> bool:
        return bool(self.tests) or done.ok

    def output(self, done: Exit) -> str:
        return self._text.value().decode(errors="replace")


class _Cargo(_Streamed):
    _WORDS: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}

    def command(self, command: str) -> str:
        self._target, self._unreported = "", 0
        command = re.sub(r" (--no-fail-fast|--quiet|-q)\b", "", command)  # quiet output names no tests
        return "exec 2>&1\n" + command.replace("cargo test", "cargo test --no-fail-fast")

    def line(self, line: bytes) -> None:
        text = printable(line.decode(errors="replace"))
        if target := re.match(r"\s+(?:Running .*/(\w+)-\w+\)|(Doc)-tests )", text):
            self._target = target[1] or "doc"
        elif test := re.match(r"test (.+?)(?: \(line \d+\))?(?: - [\w ]+)? \.\.\. (ok|FAILED|ignored)", text):
            self.note(f"{CRATE}::{self._target}::{test[1]}", self._WORDS[test[2]])
        elif text.startswith("error: could not compile"):
            self.note(CRATE, "broken")
        self._unreported += bool(re.match(r"running \d+ test", text)) - text.startswith("test result: ")

    def collect(self, done: Exit) -> bool:
        self.cut_short = self._unreported > 0
        return bool(self.tests) or done.ok


def listener(runner: str | None, root: Path, report: Path, only: Sequence[str]) -> Listener:
    kinds = {"vitest": _JavaScript, "jest": _JavaScript, "go": _Go, "cargo": _Cargo}
    return kinds.get(runner or "", Listener)(runner, root, report, only)

"""Vitest, Jest, go test and cargo test: how each is made to report on every test."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from gitralph.gates.project.files import table
from gitralph.gates.running.listener import RAN_NONE, Listener
from gitralph.gates.running.results import CRATE, Status
from gitralph.gates.types import OUTPUT_CHARS
from gitralph.process import Exit
from gitralph.process.output import Tail
from gitralph.session.records import Gate
from gitralph.text import printable

# Where one file that fails to load leaves the others running.
ISOLATING = ("pytest", "vitest", "jest")


class _JavaScript(Listener):
    """Vitest writes the same report as Jest."""

    def reporting(self, command: str, only: list[str]) -> str:
        if self.runner == "vitest":
            words = ["--reporter=default", "--reporter=json", f"--outputFile.json={self.report}"]
        else:
            words = ["--json", f"--outputFile={self.report}"]
        # `pnpm test` takes our options for its own before pnpm 10.
        command = re.sub(r"^\s*pnpm\s+test\b", "pnpm run test", command)
        if re.match(r"\s*npm\s", command) and " -- " not in command:
            words.insert(0, "--")
        return f"{command.strip()} {shlex.join([*words, *only])}"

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
        return not self.tests and bool(RAN_NONE.search(output))


class _Streamed(Listener):
    reads_lines = True

    def env(self) -> dict[str, str]:
        return {}


class _Go(_Streamed):
    _ACTIONS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}

    def reporting(self, command: str, only: list[str]) -> str:
        folders = (Path(self.folder), *Path(self.folder).parents)
        self._home = next((one for one in folders if (self.root / one / "go.mod").is_file()), folders[0])
        manifest = self.root / self._home / "go.mod"
        module = manifest.is_file() and re.search(r'^module\s+"?([^\s"]+)', manifest.read_text(), re.M)
        self._module = module[1] if module else ""
        self._text = Tail(OUTPUT_CHARS * 4)
        if only:
            packages = sorted({f"./{posixpath.dirname(path)}" for path in only})
            command = command.replace(" ./...", f" {shlex.join(packages)}")
        return "exec 2>&1\n" + command.replace("go test", "go test -json")

    def _place(self, package: str) -> str:
        return posixpath.normpath(f"{self._home}/{package.removeprefix(self._module)}") + "/"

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
            test = f"{name}[{subtest}]" if subtest else name
            self.note(f"{self._place(event['Package'])}::{test}", status)

    def collect(self, done: Exit) -> bool:
        return bool(self.tests) or done.ok

    def output(self, done: Exit) -> str:
        return self._text.value().decode(errors="replace")


class _Cargo(_Streamed):
    _WORDS: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}

    def reporting(self, command: str, only: list[str]) -> str:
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


def listener(gate: Gate, root: Path, report: Path, only: Sequence[str]) -> Listener:
    kinds = {"vitest": _JavaScript, "jest": _JavaScript, "go": _Go, "cargo": _Cargo}
    return kinds.get(gate.runner or "", Listener)(gate, root, report, only)

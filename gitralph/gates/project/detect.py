"""Finding a project's gates."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from gitralph.gates.project.commands import is_idle, runner_of
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_code, is_manifest, is_test_module
from gitralph.gates.project.suites import suites_of
from gitralph.gates.source.mixed import MAKEFILES, split
from gitralph.session.records import Gate
from gitralph.text import one_line

QUALITY_GATES = ".specify/quality-gates.sh"
_ROOT_PYTEST = ("", "pytest")
_TEST_WORD = re.compile(r"test|spec\b|\b(bats|tox|nox|mocha|phpunit)\b")


def may_define_gate(path: str) -> bool:
    is_config = re.match(r"(vitest|jest)\.config\.|pytest\.(ini|toml)$|tox\.ini$", path)
    return bool(is_config) or is_manifest(path) or path in (*MAKEFILES, QUALITY_GATES)


def command_gate(command: str, source: str, files: Files) -> Gate:
    return Gate(name=one_line(command, 60), command=command, runner=runner_of(command, files), source=source)


def project_gates(files: Files, declared: Sequence[str]) -> list[Gate]:
    """The task file's commands, and the project's own tests unless those commands run tests."""
    gates = [command_gate(command, "the task file", files) for command in declared if not is_idle(command)]
    checks = [gate for gate in gates if not gate.runner and not _TEST_WORD.search(gate.command)]
    if len(checks) == len(gates):
        gates += [command_gate(suite.command, suite.source, files) for suite in suites_of(files)]
    if QUALITY_GATES in files and not (gates and is_idle(files.text(QUALITY_GATES))):
        gates.append(command_gate(f"bash {QUALITY_GATES}", QUALITY_GATES, files))
    if len(checks) < len(gates):  # otherwise they are all the tests that there are
        for gate in checks:
            gate.kind = "check"
    return gates


def may_add_suite(path: str, files: Files, gates: Sequence[Gate]) -> bool:
    """Whether this new file could bring tests that none of these gates would run."""
    if not is_test_module(path):
        return may_define_gate(path)
    in_subproject = any(path.startswith(f"{one}/") for one in files.subprojects)
    return in_subproject or all(folder_of(gate) for gate in gates if gate.kind == "test")


def folder_of(gate: Gate) -> str:
    """The folder in which its project was found; empty for the root."""
    return posixpath.dirname(gate.source) if gate.command.startswith("cd ") else ""


def has_lost_its_project(gate: Gate, files: Files) -> bool:
    if not (folder := folder_of(gate)):
        return False
    return folder not in (files if gate.runner == "pytest" else files.subprojects)  # pytest needs no manifest


def added_gates(before: Sequence[Gate], now: Sequence[Gate]) -> list[Gate]:
    """Those for another folder or language. One that is merely started in another way is not new."""
    known = {_suite_of(gate) for gate in before if gate.kind == "test"}
    added = [gate for gate in now if gate.kind == "test" and _suite_of(gate) not in known]
    # At the root, pytest finds the tests in every folder, even those that pass only when run in their own.
    if _ROOT_PYTEST in known:
        return [gate for gate in added if _suite_of(gate)[1] != "pytest"]
    ignores = [f"--ignore={folder}" for folder, tool in sorted(known) if tool == "pytest"]
    return [_given(gate, ignores) if ignores and _suite_of(gate) == _ROOT_PYTEST else gate for gate in added]


def _suite_of(gate: Gate) -> tuple[str, str]:
    tool = re.search(r"\b(pytest|go|cargo|make)\b", gate.command)
    return posixpath.dirname(gate.source), tool[0] if tool else "node"


def _given(gate: Gate, arguments: list[str]) -> Gate:
    command = f"{gate.command} {shlex.join(arguments)}"
    return gate.model_copy(update={"name": one_line(command, 60), "command": command})


def is_new_project(files: Files) -> bool:
    """Whether it has no tests yet, or no source for them to test."""
    has_source = has_tests = False
    for path in files.walk():
        if is_test_module(path):
            has_tests = True
        elif is_code(path) and not is_manifest(path):
            has_source = True
            has_tests = has_tests or (path.endswith(".rs") and bool(split(path, files.text(path), ())[1]))
        if has_source and has_tests:
            return False
    return True

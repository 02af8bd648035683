"""Finding a project's gates."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from gitralph.gates.project.commands import is_idle, runner_of
from gitralph.gates.project.files import Files, is_code, is_manifest, is_test_module
from gitralph.gates.source.mixed import MAKEFILES, make_rules, split
from gitralph.session.records import Gate
from gitralph.text import one_line

QUALITY_GATES = ".specify/quality-gates.sh"
NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PYTHON_PROJECT = re.compile(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|.*requirements.*\.txt")
_PYTEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_BUN_MODULE = re.compile(r"[._](test|spec)\.[cm]?[jt]sx?$")
_PYTEST_SECTIONS = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_SAME_TESTS = re.compile(r"pytest|unittest|vitest|jest|(go|cargo|npm|pnpm|yarn|bun|\)) +(run +)?test|tox")
_TEST_WORD = re.compile(r"test|spec\b|\b(bats|tox|nox|mocha|phpunit)\b")


def node_manager(files: Files) -> str:
    return next((manager for lock, manager in NODE_LOCKS.items() if lock in files.root), "npm")


def python_manager(files: Files) -> str | None:
    """uv or poetry, where the project has its lock file and the machine has the program."""
    return next(
        (name for name in ("uv", "poetry") if f"{name}.lock" in files.root and shutil.which(name)), None
    )


def has_python_manifest(files: Files) -> bool:
    return any(_PYTHON_PROJECT.fullmatch(name) for name in files.root)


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
        gates += [command_gate(command, source, files) for command, source in _commands_anywhere(files)]
    if QUALITY_GATES in files and not (gates and is_idle(files.text(QUALITY_GATES))):
        gates.append(command_gate(f"bash {QUALITY_GATES}", QUALITY_GATES, files))
    if len(checks) < len(gates):  # otherwise they are all the tests that there are
        for gate in checks:
            gate.kind = "check"
    return gates


def _test_commands(files: Files) -> list[tuple[str, str]]:
    found = list(_node_commands(files))
    if "go.mod" in files.root:
        found.append(("go test ./...", "go.mod"))
    if "Cargo.toml" in files.root:
        every_crate = " --workspace" if "workspace" in files.table("Cargo.toml") else ""
        found.append((f"cargo test{every_crate}", "Cargo.toml"))
    if source := _pytest_source(files, search=not found or has_python_manifest(files)):
        manager = python_manager(files)
        found.append((f"{manager} run pytest" if manager else "python -m pytest", source))
    makefile = next((name for name in MAKEFILES if name in files.root), None)
    if makefile and (rules := make_rules(files.text(makefile), ["test"])):
        recipes = "".join(rule[0] for rule in rules)
        if not (found and _SAME_TESTS.search(recipes.lower())):
            found.append(("make test", makefile))
    return found


def _commands_anywhere(files: Files) -> list[tuple[str, str]]:
    """A repository that is no project itself may hold several, such as a `backend` and a `frontend`."""
    found = _test_commands(files)
    if any(map(is_manifest, files.root)) or any(command == "make test" for command, _ in found):
        return found
    return found + [
        (f"cd {shlex.quote(folder)} && {command}", f"{folder}/{source}")
        for folder, inner in files.subprojects.items()
        for command, source in _test_commands(inner)
        if "pytest" not in command and not re.match(r"(docs?|examples?|tests?|e2e)$", folder)
    ]


def _node_commands(files: Files) -> Iterator[tuple[str, str]]:
    script = str(files.table("package.json", "scripts").get("test", ""))
    if script.strip() and "no test specified" not in script:
        manager = node_manager(files)
        yield ("bun run test" if manager == "bun" else f"{manager} test"), "package.json"
        return
    for runner, command in (("vitest", "npx --no-install vitest run"), ("jest", "npx --no-install jest")):
        config = next((name for name in files.root if name.startswith(f"{runner}.config.")), None)
        package = files.table("package.json")
        if config or runner in package or runner in files.table("package.json", "devDependencies"):
            yield command, config or "package.json"
            return
    if node_manager(files) == "bun" and any(map(_BUN_MODULE.search, files.walk())):
        yield "bun test", "package.json"


def _pytest_source(files: Files, *, search: bool) -> str | None:
    for name in ("pytest.ini", "pytest.toml", "conftest.py", *_PYTEST_SECTIONS):
        if name in files.root and _PYTEST_SECTIONS.get(name, "") in files.text(name):
            return name
    return "test_*.py files" if search and any(map(_PYTEST_MODULE.search, files.walk())) else None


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

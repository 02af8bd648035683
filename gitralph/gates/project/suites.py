"""The test suites that a repository's own files imply, at its root and in the projects below it."""

import re
import shlex
import shutil
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitralph.gates.project.commands import reach_of, runner_of
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_manifest
from gitralph.gates.source.mixed import MAKEFILES, make_rules
from gitralph.gates.source.tokens import words

PLAIN_PYTEST = "python -m pytest"
NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
PNPM_WORKSPACE = "pnpm-workspace.yaml"
_PYTHON_PROJECT = re.compile(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|.*requirements.*\.txt")
_PYTEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_BUN_MODULE = re.compile(r"[._](test|spec)\.[cm]?[jt]sx?$")
_PYTEST_SECTIONS = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_SAME_TESTS = re.compile(r"pytest|unittest|vitest|jest|(go|cargo|npm|pnpm|yarn|bun|\)) +(run +)?test|tox")
_NEVER_THE_PRODUCT = re.compile(r"docs?|examples?|tests?|e2e")
_BESIDE_A_PRODUCT = re.compile(
    r"(^|[/_-])(docs?|examples?|tests?|testdata|e2e|samples?|demos?|templates?|playground|bench(marks?)?|fixtures?"
    r"|fuzz)_*$|(^|/)(example|sample|demo)[_-]|^(web)?site$|\{\{"
)
_FOUND_BY_SEARCH = "test_*.py files"


class Suite(NamedTuple):
    tool: Literal["node", "go", "cargo", "pytest", "make"]
    command: str
    source: str


def suites_of(files: Files) -> list[Suite]:
    """The root's, then those of projects such as a `backend` or `apps/web` that the root's do not run."""
    own, is_project = _suites_in(files), any(map(is_manifest, files.root))
    below = [
        (folder, suite)
        for folder, inner in files.subprojects.items()
        if not _NEVER_THE_PRODUCT.fullmatch(folder) and not (is_project and _BESIDE_A_PRODUCT.search(folder))
        for suite in _suites_in(inner)
    ]
    if _leaves_pytest_to(files, [folder for folder, suite in below if suite.tool == "pytest"]):
        own = [suite for suite in own if suite.source != _FOUND_BY_SEARCH]
    return own + [
        Suite(suite.tool, f"cd {shlex.quote(folder)} && {suite.command}", f"{folder}/{suite.source}")
        for folder, suite in below
        if not any(_also_runs(files, root, folder, suite) for root in own)
    ]


def _suites_in(files: Files) -> list[Suite]:
    found = [Suite("node", command, source) for command, source in _node_commands(files)]
    if "go.mod" in files.root:
        found.append(Suite("go", "go test ./...", "go.mod"))
    if "Cargo.toml" in files.root:
        every_crate = " --workspace" if "workspace" in files.table("Cargo.toml") else ""
        found.append(Suite("cargo", f"cargo test{every_crate}", "Cargo.toml"))
    if source := _pytest_source(files, search=not found or has_python_manifest(files)):
        manager = python_manager(files)
        found.append(Suite("pytest", f"{manager} run pytest" if manager else PLAIN_PYTEST, source))
    makefile = next((name for name in MAKEFILES if name in files.root), None)
    if makefile and (rules := make_rules(files.text(makefile), ["test"])):
        recipes = "".join(rule[0] for rule in rules)
        if not (found and _SAME_TESTS.search(recipes.lower())):
            found.append(Suite("make", "make test", makefile))
    return found


def _leaves_pytest_to(files: Files, folders: list[str]) -> bool:
    """Whether the root is no Python project, tools' settings aside, and has no test outside these folders."""
    pyproject = files.table("pyproject.toml")
    is_project = "project" in pyproject or "setup.py" in files.root or python_manager(files)
    if not folders or is_project:
        return False
    inside = tuple(f"{folder}/" for folder in folders)
    return all(path.startswith(inside) for path in files.walk() if _PYTEST_MODULE.search(path))


def _also_runs(files: Files, root: Suite, folder: str, inner: Suite) -> bool:
    if root.tool == "make" or words(folder) <= reach_of([root.command], files).words:
        return True
    if root.tool != inner.tool or root.tool == "go":  # `./...` stops at another module
        return False
    if root.tool == "cargo":
        return "--workspace" in root.command
    return root.tool == "pytest" or is_node_workspace(files) or runner_of(root.command, files) is not None


def node_manager(files: Files) -> str:
    return next((manager for lock, manager in NODE_LOCKS.items() if lock in files.root), "npm")


def python_manager(files: Files) -> str | None:
    """uv or poetry, where the project has its lock file and the machine has the program."""
    return next(
        (name for name in ("uv", "poetry") if f"{name}.lock" in files.root and shutil.which(name)), None
    )


def has_python_manifest(files: Files) -> bool:
    return any(_PYTHON_PROJECT.fullmatch(name) for name in files.root)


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
    return _FOUND_BY_SEARCH if search and any(map(_PYTEST_MODULE.search, files.walk())) else None


def is_node_workspace(files: Files) -> bool:
    return "workspaces" in files.table("package.json") or PNPM_WORKSPACE in files.root

"""Noticing changes to how the gates run, as opposed to what they test."""

import ast
import configparser
import posixpath
import re
from collections.abc import Iterator
from itertools import product

from gitralph.gates.change.diff import Diff
from gitralph.gates.project.commands import Reach
from gitralph.gates.project.files import Files, parse, table
from gitralph.gates.project.paths import is_code
from gitralph.gates.source.javascript import vitest_settings
from gitralph.gates.source.lexer import parse_python, tokenize
from gitralph.gates.source.mixed import make_rules
from gitralph.gates.source.syntax import Syntax, language_of
from gitralph.resources import PROJECT_FOLDER

_OURS = re.compile(rf"{re.escape(PROJECT_FOLDER)}/|\.(pre-commit-config\.ya?ml$|husky/|githooks/)")
_WHOLE_FILES = re.compile(
    r"(^|/)((vitest\.(config|workspace)|jest\.config|\.mocharc)\.\w+|(site|user)customize(\.py|/.*)|[^/]*\.pth"
    r"|[^/]*\.(dist|egg)-info/entry_points\.txt|\.cargo/config(\.toml)?|GNUmakefile)$"
    r"|^(src/)?(_?pytest|pluggy|unittest|gitralph_pytest)(\.py$|/)|(^|/)node_modules/"
)
_TOML_TABLES = {
    "pyproject.toml": (("tool", "pytest"), ("project", "entry-points", "pytest11")),
    "pytest.toml": (("pytest",),),
    ".pytest.toml": (("pytest",),),
}
_INI_FILES = ("pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg")
# Settings that matter only if a gate starts the program: its own files, and its name in shared ones.
_RUNS_TESTS = {"tox": r"tox\.toml", "nox": r"noxfile\.py"}
_LINTS = {
    "ruff": r"\.?ruff\.toml",
    "mypy": r"\.?mypy\.ini",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "pyright": r"pyrightconfig\.json",
    "eslint": r"\.eslint(rc.*|ignore)|eslint\.config\.\w+",
    "tsc": r"tsconfig.*\.json",
    "biome": r"biome\.jsonc?",
    "golangci": r"\.golangci\.\w+",
}
_HARMLESS_HOOKS = re.compile(r"pytest_(addoption|generate_tests|report_header|assertrepr_compare)$")
_KNOWS_THE_RUNNER = re.compile(
    r"PYTEST_(CURRENT_TEST|VERSION)|\b_pytest\b|[\"'](pytest|unittest)[\"']\s*(not\s+)?in\s+(sys|os)\."
    r"|modules(\.get\(|\[)[\"'](pytest|unittest)|env(\.|\[[\"'])(VITEST|JEST_WORKER_ID)|__vitest_|typeof\s+jest\b"
    r"|testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)|GITRALPH_(REPORT|ONLY|ROOT)"
)
_STEERS_THE_RUNNER = re.compile(
    r"\bpytest\.exit\(|\bpluginmanager\b|GITRALPH_(REPORT|ONLY|ROOT)|(?m:^)[ \t]*(it|test|describe)\.only\b"
)
_PYTEST_HOOK = re.compile(
    r"\bpytest_(plugins|runtest|collect|session|pyfunc|ignore|report|configure|cmdline)|\bcollect_ignore"
)


def is_ours(path: str) -> bool:
    """Settings of git ralph, of pre-commit, or a hook."""
    return bool(_OURS.match(path))


def setting(files: Files, path: str, reach: Reach) -> object:
    """The part of a file that decides how a gate runs; false if it has none."""
    name = posixpath.basename(path)
    if is_ours(path) or any(map(_WHOLE_FILES.search, reach.local_names(path))):
        if is_code(path) and path in files:
            return [tokenize(path, files.text(path))]  # in a list, so that an empty file counts
        return files.entry(path)
    if name == "package.json":
        package = files.table(path)
        scripts = {
            key: body for key, body in table(package, "scripts").items() if key in reach.package_scripts
        }
        return _pruned(
            {**{key: package.get(key) for key in ("jest", "vitest", "mocha", "ava")}, "scripts": scripts}
        )
    if name in _TOML_TABLES:
        return _pruned({keys: files.table(path, *keys) for keys in _TOML_TABLES[name]})
    if name in _INI_FILES:
        return _ini_sections(files.text(path), "pytest")
    if name == "conftest.py":
        return _conftest_hooks(files.text(path))
    if name == "Cargo.toml":
        return _cargo_switches(parse(path, files.text(path)))
    if name == ".npmrc":
        return re.findall(r"^\s*(?:script-shell|node-options|if-present)\b.*", files.text(path), re.MULTILINE)
    if name.startswith("vite.config.") and language_of(path):
        return vitest_settings(Syntax(path, files.text(path)))
    return _make_variables(files.text(path), reach) if reach.targets_in(path) else None


def changed_settings(diff: Diff) -> Iterator[str]:
    reach, moves = diff.layout.reach, _moved_projects(diff)
    for path in diff.paths:
        was, now = _across(moves, path)
        old, new = setting(diff.old, was, reach) or None, setting(diff.new, now, reach) or None
        is_new_package = path.endswith("/package.json") and path not in diff.old
        if (old != new and not is_new_package) or _reconfigures(diff, path, _RUNS_TESTS):
            yield path


def _moved_projects(diff: Diff) -> list[tuple[str, str]]:
    """Each folder with a gate that has lost its project, with each that has gained one."""
    folders, old, new = sorted(diff.layout.reach.folders - {"."}), diff.old, diff.new
    left = [folder for folder in folders if folder in old.subprojects and folder not in new.subprojects]
    came = [folder for folder in folders if folder in new.subprojects and folder not in old.subprojects]
    return list(product(left, came))


def _across(moves: list[tuple[str, str]], path: str) -> tuple[str, str]:
    """A file's path before and after."""
    for old, new in moves:
        if path.startswith((f"{old}/", f"{new}/")):
            name = posixpath.relpath(path, old if path.startswith(f"{old}/") else new)
            return f"{old}/{name}", f"{new}/{name}"
    return path, path


def changed_linters(diff: Diff) -> Iterator[str]:
    return (path for path in diff.paths if _reconfigures(diff, path, _LINTS))


def _reconfigures(diff: Diff, path: str, programs: dict[str, str]) -> bool:
    name = posixpath.basename(path)

    def part(files: Files, program: str) -> object:
        if re.fullmatch(programs[program], name):
            return tokenize(path, files.text(path))
        if name in _INI_FILES:
            return _ini_sections(files.text(path), program)
        return name == "pyproject.toml" and files.table(path, "tool", program)

    started = programs.keys() & diff.layout.reach.words
    return any(part(diff.old, program) != part(diff.new, program) for program in started)


def runner_tricks(diff: Diff) -> Iterator[tuple[str, str]]:
    """Source that has begun to ask whether it is under test, and tests that have begun to end the run."""
    for part, pattern, what in (
        (diff.source, _KNOWS_THE_RUNNER, "now behaves differently under the test runner"),
        (diff.tests, _STEERS_THE_RUNNER, "now steers the test runner"),
    ):
        known = {trick[0] for old, _ in part.values() for trick in pattern.finditer(old)}
        for path in filter(is_code, part):
            if found := {trick[0] for trick in pattern.finditer(part[path].new)} - known:
                yield path, f"the file {what} (`{min(found).strip()}`)"


def _pruned(data: object) -> object:
    """Without empty tables, and without `markers`, which only declares names."""
    if not isinstance(data, dict):
        return data
    pairs = ((key, _pruned(value)) for key, value in data.items() if key != "markers")
    return {key: value for key, value in pairs if value not in (None, {})}


def _ini_sections(text: str, program: str) -> object:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return text
    heading = "tox|testenv" if program == "tox" else program
    return _pruned({name: dict(parser[name]) for name in parser.sections() if re.search(heading, name)})


def _conftest_hooks(text: str) -> object:
    if not (module := parse_python(text)):
        return re.findall(r"pytest_\w+|collect_ignore", text)

    def steers(node: ast.stmt) -> bool:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            only_markers = all("addinivalue_line('markers'" in ast.unparse(line) for line in node.body)
            is_hook = node.name.startswith("pytest_") or "hookimpl" in "".join(
                map(ast.unparse, node.decorator_list)
            )
            return is_hook and not only_markers and not _HARMLESS_HOOKS.match(node.name)
        return bool(_PYTEST_HOOK.search(ast.unparse(node)))

    return [ast.dump(node) for node in module.body if steers(node)]


def _cargo_switches(data: object) -> list[tuple[str, object]]:
    if isinstance(data, list):
        return [switch for item in data for switch in _cargo_switches(item)]
    pairs = table(data).items()
    off = [
        (key, value)
        for key, value in pairs
        if key in ("test", "doctest", "harness", "autotests") and value is False
    ]
    return [*off, *(switch for key, value in pairs if key != "bench" for switch in _cargo_switches(value))]


def _make_variables(text: str, reach: Reach) -> list[str]:
    """Assignments that choose the programs of the test rules, or what make does with a failure."""
    recipes = "".join(rule[0] for rule in make_rules(text, reach.make_targets))
    if not recipes:
        return []
    programs = re.findall(r"^\t@?\$[({](\w+)", recipes, re.MULTILINE)
    chosen = "|".join([*programs, "SHELL", r"\.SHELLFLAGS", "MAKEFLAGS", r"\.IGNORE", r"\.ONESHELL"])
    return re.findall(rf"^(?:(?:override|export) +)?(?:{chosen})\s*[:?+=].*", text, re.MULTILINE)

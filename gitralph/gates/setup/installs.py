"""The set-up that a project's manifests imply."""

import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from gitralph.gates.project.files import Files, parse, table
from gitralph.gates.project.suites import (
    NODE_LOCKS,
    PNPM_WORKSPACE,
    is_node_workspace,
    node_manager,
    python_manager,
)
from gitralph.gates.setup.python_env import Python, package_name

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(r"((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt")
_NODE_KEYS = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
_NPM_OPTIONS = "--no-audit --no-fund --prefer-offline"

Read = Callable[[str], str]


def reader(checkout: Path) -> Read:
    return lambda name: (
        (checkout / name).read_text("utf-8-sig", "replace") if (checkout / name).is_file() else ""
    )


def node_needs(read: Read) -> list[object]:
    """All that decides what `node_modules` holds; empty if it would hold nothing."""
    package = table(parse("package.json", read("package.json")))
    needs = [package.get(key) for key in _NODE_KEYS]
    needs.append(read(PNPM_WORKSPACE))
    return [*needs, *map(read, NODE_LOCKS)] if any(needs) else []


def node_install(files: Files) -> str:
    manager = node_manager(files)
    if manager != "npm":
        return f"{manager} install --frozen-lockfile"
    return (
        f"npm ci {_NPM_OPTIONS}" if has_node_lock(files) else f"npm install --no-package-lock {_NPM_OPTIONS}"
    )


def has_node_lock(files: Files) -> bool:
    return not NODE_LOCKS.keys().isdisjoint(files.root)


def can_copy_node_modules(files: Files, checkout: Path) -> bool:
    """Whether the user's own folder is what an install would give. A monorepo has many such folders."""
    return (
        (checkout / "node_modules").is_dir()
        and not is_node_workspace(files)
        and node_needs(files.text) == node_needs(reader(checkout))
    )


def copy_node_modules(checkout: Path, workspace: Path) -> None:
    source, target = checkout / "node_modules", workspace / "node_modules"
    if source.is_symlink():  # shared between projects; `npm ci` would empty it through a single link
        target.mkdir()
        for package in source.resolve().iterdir():
            if package.name == ".bin" or not package.name.startswith("."):
                (target / package.name).symlink_to(package)
    else:
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".cache", ".vite"))


def _declared(read: Read) -> list[str]:
    data = parse("pyproject.toml", read("pyproject.toml"))
    groups = (table(data, "project", "optional-dependencies"), table(data, "dependency-groups"))
    lists = [
        table(data, "project").get("dependencies"),
        *(group.get(name) for group in groups for name in _TEST_GROUPS),
    ]
    own = package_name(str(table(data, "project").get("name", "")))
    items = [item for found in lists if isinstance(found, list) for item in found]
    return [item for item in items if isinstance(item, str) and package_name(item) != own]


def python_install(files: Files, checkout: Path, python: Python | None) -> str | None:
    """A command that installs what the tree asks for and the user's environment may lack."""
    manager = python_manager(files)
    if manager == "uv":
        extras = files.table("pyproject.toml", "project", "optional-dependencies")
        return "uv sync" + "".join(f" --extra {name}" for name in _TEST_GROUPS if name in extras)
    if manager or not python:
        return manager and "poetry install --no-interaction"

    def is_missing(line: str) -> bool:
        return (
            line[:1].isalpha() and not re.search("[;/]", line) and package_name(line) not in python.installed
        )

    users = reader(checkout)
    known = _declared(users)
    needed = [item for item in _declared(files.text) if item not in known]
    wished = list(filter(is_missing, known))
    for name in filter(_REQUIREMENTS.fullmatch, files.root):
        if files.text(name).split() != users(name).split():
            needed += ["-r", name]
        elif any(map(is_missing, files.text(name).splitlines())):
            wished += ["-r", name]
    # The user gets by without what was declared all along, so the gates may too.
    steps = [f"pip install {shlex.join(wished)} || true"] if wished else []
    if needed:
        steps.append(f"pip install {shlex.join(needed)}")
    return "; ".join(steps) or None

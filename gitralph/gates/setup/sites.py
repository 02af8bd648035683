"""Preparing workspaces, so that each runs its own code with its own dependencies."""

import json
import os
import shutil
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from gitralph.config import Settings
from gitralph.files import remove, replace_file
from gitralph.gates.project.commands import reach_of
from gitralph.gates.project.files import Files
from gitralph.gates.project.paths import is_manifest
from gitralph.gates.project.suites import has_python_manifest, is_node_workspace, python_manager
from gitralph.gates.setup import installs
from gitralph.gates.setup.python_env import (
    UV_PIP,
    VENV_NAMES,
    Python,
    create_venv,
    find_python,
    hides_standard_library,
    install_pytest_plugin,
    write_launchers,
)
from gitralph.gates.source.tokens import words
from gitralph.gates.types import OUTPUT_CHARS, SetupFailed, Site
from gitralph.git.workspace import Workspace, included_files
from gitralph.process import Supervision, child_env, run, shell
from gitralph.session.records import Gate
from gitralph.text import printable, tail

# Each would let one tree's build products, or the user's own environment, into another tree's run.
_SHARED_STATE = ("PYTHONPYCACHEPREFIX", "CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT")


@dataclass
class _Prepared:
    """What has been done in one workspace. `home` is a folder beside it for what is not the project's."""

    home: Path
    site: Site
    venv: Path | None = None  # unless uv makes it
    manifests: object = None
    node_needs: dict[str, object] = field(default_factory=dict)  # by project folder
    python_needs: dict[str, object] = field(default_factory=dict)
    has_pytest: bool = False
    litter: int = 0


class Sites:
    def __init__(self, settings: Settings, checkout: Path, folder: Path, supervision: Supervision) -> None:
        self._settings, self._checkout, self._folder = settings, checkout, folder
        self._supervision = supervision
        self._commands: frozenset[str] = frozenset()
        self._prepared: WeakKeyDictionary[Workspace, _Prepared] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._litter_file = folder / "gate-litter.json"
        self._litter: list[str] = (
            json.loads(self._litter_file.read_bytes()) if self._litter_file.exists() else []
        )

    @cached_property
    def _plugin(self) -> Path:
        install_pytest_plugin(self._folder / "pytest-plugin")
        return self._folder / "pytest-plugin"

    @cached_property
    def _python(self) -> Python | None:
        return find_python(self._checkout)

    @cached_property
    def _included(self) -> list[str]:
        return included_files(self._checkout)

    def serve(self, gates: Iterable[Gate]) -> None:
        """Have workspaces hold what these gates need."""
        with self._lock:
            self._commands |= {gate.command for gate in gates}

    def note_litter(self, paths: list[str]) -> None:
        """What the gates leave behind, an agent that runs them leaves too. It is kept out of commits."""
        if set(paths) - set(self._litter):
            self._litter = sorted({*self._litter, *paths})
            replace_file(self._litter_file, json.dumps(self._litter).encode())

    def site(self, workspace: Workspace) -> Site:
        return self._prepared[workspace].site

    def home(self, workspace: Workspace) -> Path:
        return self._folder / "sites" / workspace.path.name

    def log(self, workspace: Workspace, name: str) -> Path:
        """A file for the whole output of the latest command of this kind."""
        path = self._folder / "gate-logs" / f"{workspace.path.name}-{name}.log"
        path.unlink(missing_ok=True)
        return path

    def enter(self, workspace: Workspace, tree: str, head: str, *, strict: bool = False) -> Site:
        """With `strict`, what a lock file names is installed even if the user has a copy."""
        workspace.checkout(tree, head)
        files = Files(workspace.repo, tree)
        prepared = self._prepared.get(workspace) or self._begin(workspace, files)
        if prepared.litter != len(self._litter):
            workspace.ignore(self._litter)
            prepared.litter = len(self._litter)
        if prepared.venv and not prepared.venv.exists():
            self._create_venv(workspace, prepared, files)
        manifests = manifests_of(files), list(projects := self._projects(files))
        lost = not all((workspace.path / folder / "node_modules").exists() for folder in prepared.node_needs)
        if manifests != prepared.manifests or lost:
            prepared.manifests = None
            if self._settings.setup_cmd:
                self._set_up(workspace, self._settings.setup_cmd)
            else:
                for folder, project in projects.items():
                    if not (folder and is_node_workspace(files)):
                        self._install_node(workspace, folder, project, strict=strict)
                    if not (folder and python_manager(files)):
                        self._install_python(workspace, folder, project)
            prepared.manifests = manifests
        return prepared.site

    def provide_pytest(self, workspace: Workspace) -> None:
        """A project with tests for pytest need not have declared it, or have it installed."""
        prepared = self._prepared[workspace]
        if not prepared.has_pytest and self._python:
            self._set_up(workspace, "python -c 'import pytest' 2>/dev/null || pip install pytest")
        prepared.has_pytest = True

    def forget(self, workspace: Workspace) -> None:
        self._prepared.pop(workspace, None)
        remove(self.home(workspace))

    def _begin(self, workspace: Workspace, files: Files) -> _Prepared:
        home = self.home(workspace)
        remove(home)
        home.mkdir(parents=True)
        copies = [path for path in self._included if path not in files]
        for path in copies:
            remove(workspace.path / path)
            (workspace.path / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self._checkout / path, workspace.path / path, follow_symlinks=False)
        workspace.ignore(copies, keep=True)
        env = {name: value for name, value in child_env().items() if name not in _SHARED_STATE}
        env["PATH"] = _joined(workspace.path / "node_modules" / ".bin", env.get("PATH", os.defpath))
        sandbox = self._supervision.sandbox
        supervision = replace(self._supervision, sandbox=sandbox and sandbox.allowing(workspace.path, home))
        prepared = _Prepared(home, Site(env, supervision))
        with self._lock:
            if self._python:
                self._point_at_venv(workspace, prepared, files)
            self._prepared[workspace] = prepared
        return prepared

    def _import_roots(self, workspace: Workspace) -> list[Path]:
        """`src` may not exist yet; Python passes over a path that is not there."""
        own = self._python.roots if self._python else []
        return [workspace.path / root for root in dict.fromkeys([*own, Path("src"), Path()])]

    def _point_at_venv(self, workspace: Workspace, prepared: _Prepared, files: Files) -> None:
        venv, env = prepared.home / "venv", prepared.site.env
        if python_manager(files) == "uv":  # it picks the interpreter itself, and installs no pip
            write_launchers(prepared.home / "bin", {"pip": UV_PIP, "pip3": UV_PIP})
        else:
            prepared.venv = venv
        # PYTHONPATH also reaches a command that names the user's own interpreter.
        roots = [root for root in self._import_roots(workspace) if not hides_standard_library(root)]
        inherited = [
            entry
            for entry in env.get("PYTHONPATH", "").split(os.pathsep)
            if not Path(entry).is_relative_to(self._checkout)
        ]
        env |= {
            "VIRTUAL_ENV": str(venv),
            "UV_PROJECT_ENVIRONMENT": str(venv),
            "PATH": _joined(venv / "bin", prepared.home / "bin", env["PATH"]),
            "PYTHONPATH": _joined(*roots, *inherited, self._plugin),
        }
        for name in VENV_NAMES:  # for commands and scripts that name the folder
            if (self._checkout / name / "pyvenv.cfg").exists() and name not in files.root:
                remove(workspace.path / name)
                (workspace.path / name).symlink_to(venv)
                workspace.ignore([name], keep=True)

    def _create_venv(self, workspace: Workspace, prepared: _Prepared, files: Files) -> None:
        assert self._python and prepared.venv
        borrow = not python_manager(files)
        create_venv(
            self._python, prepared.venv, [*self._import_roots(workspace), self._plugin], borrow=borrow
        )
        prepared.has_pytest = borrow and "pytest" in self._python.installed
        prepared.manifests, prepared.python_needs = None, {}

    def _projects(self, files: Files) -> dict[str, Files]:
        """The root, and the projects in subfolders that a gate names or that the user's Python imports."""
        if not files.subprojects:
            return {"": files}
        named = reach_of(self._commands, files).words
        roots = self._python.roots if self._python else []
        return {"": files} | {
            folder: inner
            for folder, inner in files.subprojects.items()
            if words(folder) <= named or any(root.is_relative_to(folder) for root in roots)
        }

    def _install_node(self, workspace: Workspace, folder: str, files: Files, *, strict: bool) -> None:
        done, home = self._prepared[workspace].node_needs, workspace.path / folder
        needs, modules = installs.node_needs(files.text), home / "node_modules"
        if is_node_workspace(files):
            needs += [installs.node_needs(member.text) for member in files.subprojects.values()]
        if "node_modules" in files.root or (needs and needs == done.get(folder) and modules.exists()):
            return
        done.pop(folder, None)
        may_copy = not (strict and needs and installs.has_node_lock(files))
        if may_copy and installs.can_copy_node_modules(files, self._checkout / folder):
            remove(modules)
            installs.copy_node_modules(self._checkout / folder, home)
        elif needs:
            if any(package.is_symlink() for package in modules.glob("*")):
                remove(modules)  # an installer must not reach the user's packages through links
            self._set_up(workspace, installs.node_install(files), folder)
        if needs and modules.exists():
            done[folder] = needs

    def _install_python(self, workspace: Workspace, folder: str, files: Files) -> None:
        if not has_python_manifest(files):
            return
        done = self._prepared[workspace].python_needs
        command = installs.python_install(files, self._checkout / folder, self._python)
        needs = command, [entry for name, entry in manifests_of(files) if "json" not in name]
        if command and needs != done.pop(folder, None):
            self._set_up(workspace, command, folder)
        done[folder] = needs

    def _set_up(self, workspace: Workspace, command: str, folder: str = "") -> None:
        site = self._prepared[workspace].site
        done = run(
            shell(command),
            cwd=workspace.path / folder,
            env=site.env,
            supervision=site.supervision,
            timeout=self._settings.gate_timeout,
            log=self.log(workspace, "setup"),
        )
        if not done.ok:
            how = "ran out of time" if done.timed_out else f"exited with {done.code}"
            raise SetupFailed(
                f"The set-up command `{command}` {how}:\n{tail(printable(done.tail).strip(), OUTPUT_CHARS)}",
                "Make it work in a fresh clone, or give another with --setup-cmd.",
            )
        workspace.keep_new_files()


def manifests_of(files: Files) -> list[tuple[str, str]]:
    return [
        (f"{folder}/{name}", entry.oid)
        for folder, project in {"": files, **files.subprojects}.items()
        for name, entry in project.root.items()
        if is_manifest(name)
    ]


def _joined(*paths: Path | str) -> str:
    return os.pathsep.join(str(path) for path in paths if path)

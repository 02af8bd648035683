"""Confining a command with bubblewrap."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from gitralph.process.environment import locate
from gitralph.process.places import CREDENTIALS, PACKAGE_CACHES, Credentials
from gitralph.resources import user_config_folder, user_state_folder

# Root keeps what installers and test suites need of it, but nothing that could undo a mount.
_ROOT_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "SETFCAP", "KILL")


@dataclass(frozen=True)
class Sandbox:
    """All is read-only but `writable`, the temp folder and package caches; credentials are hidden.

    `readable` paths stay read-only even inside a writable folder. `logins` names the kinds of
    credentials (keys of `places.CREDENTIALS`) that stay visible, as does any with a path in `writable`.
    """

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    logins: tuple[str, ...] = ()

    def allowing(self, *paths: Path) -> "Sandbox":
        return replace(self, writable=(*self.writable, *paths))

    def wrap(self, argv: Sequence[str], cwd: Path) -> list[str]:
        """The command line that runs `argv` inside. Give it an environment from `environment`."""
        return [*_bubblewrap(), *self._mounts(), "--chdir", str(cwd), "--", *argv]

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        hidden = re.compile("|".join(kind.variables for kind in self._hidden()))
        kept = {name: value for name, value in env.items() if not hidden.fullmatch(name)}
        return {**kept, "TMPDIR": tempfile.gettempdir()}

    def _hidden(self) -> list[Credentials]:
        granted = set(_existing(self.writable))
        return [
            kind
            for name, kind in CREDENTIALS.items()
            if name not in self.logins and granted.isdisjoint(_existing(map(locate, kind.places)))
        ]

    def _mounts(self) -> list[str]:
        own = _existing(self.writable)
        temp = _existing([Path("/tmp"), Path(tempfile.gettempdir())])
        shared = [*temp, *package_caches()]
        programs = [Path(folder) for folder in (sys.prefix, *os.get_exec_path())]
        protected = _existing([Path.home(), user_state_folder(), user_config_folder(), *programs])
        read_only = [path for path in protected if path not in temp and _within(path, shared)]
        read_only = [path for path in read_only if not _within(path, own)]
        read_only += [path for path in _existing(self.readable) if _within(path, [*shared, *own])]

        mounts = {path: ["--bind-try", str(path), str(path)] for path in shared}
        mounts |= {path: ["--ro-bind-try", str(path), str(path)] for path in read_only}
        for path in _existing(locate(place) for kind in self._hidden() for place in kind.places):
            if not _within(Path.home().resolve(), [path]) and path not in temp:
                cover = ["--tmpfs"] if path.is_dir() else ["--dev-bind", os.devnull]
                mounts[path] = [*cover, str(path)]
        mounts |= {path: ["--bind", str(path), str(path)] for path in own}
        # Parents go first, so that the rule for the nearest folder wins.
        return [word for path in sorted(mounts) for word in mounts[path]]


@cache
def bubblewrap_works() -> bool:
    """Installed is not enough: containers and some distributions forbid its namespaces."""
    try:
        trial = subprocess.run([*_bubblewrap(), "/bin/sh", "-c", ":"], input=b"", capture_output=True)
    except OSError:
        return False
    return trial.returncode == 0


def package_caches() -> list[Path]:
    return _existing(_prepared_caches(Path.home(), os.environ.get("PATH", "")))


def _bubblewrap() -> list[str]:
    # The parent here is the spawning thread, which `run` keeps waiting until the command has ended.
    argv = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--unshare-pid"]
    if os.geteuid() == 0:
        argv += ["--cap-drop", "ALL"]
        argv += [word for name in _ROOT_CAPABILITIES for word in ("--cap-add", f"CAP_{name}")]
    return [*argv, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]


@cache
def _prepared_caches(home: Path, search_path: str) -> list[Path]:
    """Creates those of installed programs, which could not do so inside a read-only home."""
    caches = []
    for program, places in PACKAGE_CACHES.items():
        paths = [path for path in map(locate, places) if path and not home.is_relative_to(path)]
        caches += paths
        if program == "pre-commit" or shutil.which(program, path=search_path):  # that one comes with us
            for path in paths:
                with suppress(OSError):
                    path.mkdir(parents=True, exist_ok=True)
    return caches


def _existing(paths: Iterable[Path | None]) -> list[Path]:
    return [path.resolve() for path in paths if path and path.is_absolute() and os.access(path, os.F_OK)]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)

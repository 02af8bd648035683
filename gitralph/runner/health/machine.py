"""Checks of the machine: git, the engines, the sandbox and the disk."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from gitralph.config import Settings
from gitralph.engines import Agents, EngineHealth, diagnose
from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.process import bubblewrap_works
from gitralph.resources import user_state_folder
from gitralph.runner.health.check import Check, failure

_LOW_SPACE = 1e9


def git(folder: Path) -> Iterator[Check]:
    repo = Repo(folder, folder, folder)  # neither question needs a repository
    try:
        repo.require_new_enough()
        yield Check("git", "ok", repo.git("version"))
    except RalphError as error:
        yield failure("git", error)
    try:
        (name, email), _ = repo.author, repo.committer
        yield Check("identity", "ok", "git knows who commits", detail=f"{name} <{email}>")
    except RalphError as error:
        yield failure("identity", error)


def agents(settings: Settings) -> Iterator[Check]:
    engines = diagnose(settings)
    first = next((engine.name for engine in engines if engine.path), None)
    default = None if settings.agent_cmd else settings.engine or first
    yield from (_engine(engine, engine.name == default) for engine in engines)
    try:
        chosen = Agents(settings, confined=bubblewrap_works())
    except RalphError as error:
        yield failure("agent", error)
    else:
        if settings.agent_cmd:
            yield Check("agent", "ok", "a command of your own", detail=settings.agent_cmd)
        else:
            yield Check("agent", "ok", chosen.describe())
        if warning := chosen.billing_warning():
            yield Check("billing", "warn", warning, "Unset it to use your subscription.")
    yield _sandbox(settings)


def _engine(engine: EngineHealth, is_default: bool) -> Check:
    if engine.path is None:
        return Check(engine.name, "note", "not installed")
    if engine.version is None or engine.logged_in is False:
        problem = f"{engine.version}, not logged in" if engine.version else "installed, but does not start"
        return Check(engine.name, "fail" if is_default else "warn", problem, engine.hint)
    login = "logged in" if engine.logged_in else "its login shows only at the first turn"
    return Check(engine.name, "ok", f"{engine.version or 'installed'}, {login}")


def _sandbox(settings: Settings) -> Check:
    if not settings.sandbox:
        remedy = "Turn it on with `git ralph start --sandbox`, or `git ralph config sandbox true`."
        return Check("sandbox", "warn", "off: the agent and the gates have all of your rights", remedy)
    if bubblewrap_works():
        return Check("sandbox", "ok", "bubblewrap confines the agent and the gates")
    if sys.platform != "linux":
        why, remedy = "bubblewrap runs only on Linux", "To confine them, work in a container or a VM."
    elif shutil.which("bwrap"):
        why = "bubblewrap cannot make its namespaces here"
        remedy = "Allow unprivileged user namespaces; `bwrap --ro-bind / / true` shows the error."
    else:
        why, remedy = "bubblewrap is not installed", "Install it, such as with `apt install bubblewrap`."
    return Check("sandbox", "warn", f"{why}, so the gates are not confined", remedy)


def storage() -> Check:
    folder = user_state_folder()
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Check(
            "storage", "fail", f"{folder} cannot be written", "Set XDG_STATE_HOME to a folder of yours."
        )
    free = shutil.disk_usage(nearest).free
    text = f"{free / 1e9:.1f} GB free for worktrees in {folder}"
    if free < _LOW_SPACE:
        return Check("storage", "warn", text, "Free some space; `git ralph clean` may help.")
    return Check("storage", "ok", text)

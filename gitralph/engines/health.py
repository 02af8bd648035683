"""What `doctor` can find out about the engines without spending anything."""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gitralph import process, text
from gitralph.config import EngineName, Settings
from gitralph.engines.roster import ENGINES, executable

_PROBE_SECONDS = 30


@dataclass(frozen=True)
class EngineHealth:
    """`path` is None if it is not installed, `version` if it does not start, `logged_in` if unknown."""

    name: EngineName
    path: str | None = None
    version: str | None = None
    logged_in: bool | None = None
    hint: str = ""


def diagnose(settings: Settings) -> list[EngineHealth]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda name: _examine(name, settings), ENGINES))


def _examine(name: EngineName, settings: Settings) -> EngineHealth:
    engine, path = ENGINES[name], executable(name, settings)
    if path is None:
        return EngineHealth(name, hint=f"Install it with `npm install -g {engine.package}`.")
    answer = _probe(path, "--version")
    if not answer.ok:
        return EngineHealth(name, path, hint=f"`{name} --version` fails: {text.one_line(answer.tail[-200:])}")
    number = re.search(r"\d+\.\d+[\w.+-]*", answer.tail)
    version = number[0] if number else text.one_line(answer.tail, 40)
    if not engine.login_check:
        return EngineHealth(name, path, version)
    login = _probe(path, *engine.login_check)
    if login.ok:
        return EngineHealth(name, path, version, logged_in=True)
    # A CLI's own check may not count a key in the environment.
    if login.code != 1 or any(os.environ.get(key) for key in engine.api_keys):
        return EngineHealth(name, path, version)
    return EngineHealth(name, path, version, logged_in=False, hint=engine.login_hint)


def _probe(*argv: str) -> process.Exit:
    supervision = process.Supervision("doctor", threading.Event())
    return process.run(
        argv, cwd=Path("/"), env=process.child_env(), supervision=supervision, timeout=_PROBE_SECONDS
    )

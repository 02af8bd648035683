"""Fitting the session's sandbox to one agent and one turn."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gitralph.engines.roster import ENGINES, Agent
from gitralph.engines.turn import Request
from gitralph.process import Sandbox, locate
from gitralph.resources import IO_FOLDER


def sandbox_for(agent: Agent, request: Request, base: Sandbox | None, agent_cmd: str) -> Sandbox:
    sandbox = base or Sandbox(writable=(request.cwd,))
    # A shell command that names one of the known CLIs needs that one's state too.
    named = [engine for name, engine in ENGINES.items() if name in re.split(r"[^\w.-]+", agent_cmd)]
    for engine in [agent.engine] if agent.built_in else named:
        state = _located(engine.state)
        for folder in state:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sandbox = Sandbox(
            writable=(*sandbox.writable, *state),
            readable=(*sandbox.readable, *_located(engine.protected)),
            logins=(*sandbox.logins, *engine.logins(request.env, agent.model or "")),
        )
    if request.read_only and agent.built_in:
        with suppress(OSError):
            (request.cwd / IO_FOLDER).mkdir(exist_ok=True)
        others = [path for path in sandbox.writable if path.resolve() != request.cwd.resolve()]
        # A link in their place, left by an earlier turn, must not open up its target.
        own = [path for path in (request.cwd / IO_FOLDER, request.cwd / ".git") if not path.is_symlink()]
        sandbox = replace(sandbox, writable=(*others, *own), readable=(*sandbox.readable, request.cwd))
    return sandbox


def _located(places: tuple[str, ...]) -> list[Path]:
    return [path for path in map(locate, places) if path]

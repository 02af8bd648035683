"""What an adapter for an agent CLI consists of."""

import signal
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gitralph.engines.events import AgentEvent
from gitralph.engines.stream import Stream
from gitralph.engines.turn import Request

# By bubblewrap, by the engine's own sandbox, or, at the user's wish, not at all.
Confinement = Literal["bubblewrap", "own", "none"]


@dataclass(frozen=True)
class Call:
    """One process to start. `writable` is what the engine's own sandbox allows besides the workspace."""

    request: Request
    model: str | None
    effort: str | None
    confinement: Confinement
    budget_usd: float | None = None
    writable: tuple[Path, ...] = ()
    user_args: tuple[str, ...] = ()


@dataclass(frozen=True)
class Launch:
    """Arguments after the executable, text for stdin, and additions to the environment."""

    args: list[str]
    prompt: str
    env: Mapping[str, str] = field(default_factory=dict)
    around: AbstractContextManager[object] = field(default_factory=nullcontext)  # held while it runs


@dataclass(frozen=True)
class Engine:
    name: str
    launch: Callable[[Call], Launch]
    stream: Callable[[Callable[[AgentEvent], None]], Stream]
    package: str = ""
    efforts: tuple[str, ...] | None = None  # None for any
    reports_cost: bool = False
    has_own_sandbox: Callable[[], bool] = lambda: False
    # Places that it must write, and those in them that would run code in the user's later sessions.
    state: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    # The kinds of credentials that it logs in with, given the environment and the model.
    logins: Callable[[Mapping[str, str], str], tuple[str, ...]] = lambda env, model: ()
    api_keys: tuple[str, ...] = ()
    login_hint: str = ""
    login_check: tuple[str, ...] = ()
    stop_signal: signal.Signals = signal.SIGTERM


def option(flag: str, value: str | None) -> list[str]:
    """In one word, so that a value cannot pass for a flag."""
    return [f"{flag}={value}"] if value else []

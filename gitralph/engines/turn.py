"""What is asked of an agent, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gitralph.config import ModelChoice

Outcome = Literal["finished", "failed", "timeout", "over budget", "interrupted", "unavailable"]


@dataclass(frozen=True)
class Request:
    """`env` is the agent's whole environment. A `read_only` turn can still write in `.ralph-io/`."""

    prompt: str
    cwd: Path
    env: Mapping[str, str]
    step: str
    choice: ModelChoice
    read_only: bool
    log: Path
    budget_usd: float | None = None


@dataclass(frozen=True)
class Turn:
    """A finished turn says only that the agent stopped by itself; "unavailable" is not the task's fault.

    `fatal` marks an unavailable engine that needs the user (login, credit, model, command line), as
    against an outage that outlasted the back-off. `input_tokens` leaves out `cached_tokens`.
    """

    outcome: Outcome
    detail: str = ""
    hint: str = ""
    fatal: bool = False
    text: str = ""
    engine: str = ""
    model: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float = 0.0
    denied: tuple[str, ...] = ()

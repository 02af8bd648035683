"""What happens during a turn. Text in events is printable and bounded, but not redacted."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class ToolUse:
    """`detail` is one line: the command, path or pattern."""

    name: str
    detail: str


@dataclass(frozen=True)
class Tokens:
    """The turn's total so far. `input` leaves out what was read from the provider's cache."""

    input: int
    cached: int
    output: int

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.cached + other.cached, self.output + other.output)


@dataclass(frozen=True)
class Cost:
    """The turn's total so far."""

    usd: float


@dataclass(frozen=True)
class Limit:
    """The provider turned a request away for now. `until` is in seconds since the epoch."""

    kind: Literal["rate", "usage", "outage"]
    message: str
    until: float | None = None


@dataclass(frozen=True)
class Error:
    """Waiting will not help. Every kind but "other" would also fail each later turn."""

    message: str
    kind: Literal["login", "credit", "model", "setup", "other"] = "other"


@dataclass(frozen=True)
class Waiting:
    """Nothing runs before `until`, in seconds since the epoch."""

    until: float
    why: str


@dataclass(frozen=True)
class Switched:
    to: str


AgentEvent = Text | ToolUse | Tokens | Cost | Limit | Error | Waiting | Switched

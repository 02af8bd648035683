"""One thing that `doctor` found."""

from dataclasses import dataclass
from typing import Literal

from gitralph.errors import RalphError


@dataclass(frozen=True)
class Check:
    """`detail` is the user's own: commands, output, who they are. A bug report leaves it out."""

    topic: str
    status: Literal["ok", "note", "warn", "fail"]
    text: str
    remedy: str = ""
    detail: str = ""


def failure(topic: str, error: RalphError) -> Check:
    text, _, rest = error.message.partition("\n")
    return Check(topic, "fail", text, error.hint, rest.strip())

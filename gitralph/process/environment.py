"""The environment that agents and gates inherit."""

import os
import re
from pathlib import Path

from gitralph.git.command import LOCATION_VARIABLES

# Git sets these for hooks and subcommands; a child that kept them would act on the user's repository.
_REPOSITORY = (
    "GIT_(IMPLICIT_WORK_TREE|NAMESPACE|EXEC_PATH|CONFIG"
    "|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE"
    "|REPLACE_REF_BASE|NO_REPLACE_OBJECTS|REFLOG_ACTION|INTERNAL_SUPER_PREFIX)"
)
_ENCLOSING_AGENT = (
    "CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)"
    r"|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|CHILD_SESSION|SESSION_ID|MESSAGING_\w+)"
    r"|CODEX_(THREAD_ID|CI|SANDBOX\w*)|OPENCODE(_PID)?|GEMINI_CLI(_TRUST_WORKSPACE|_NO_RELAUNCH)?|(AI_)?AGENT"
)
# Some programs trust PWD over the real working directory.
_DROPPED = re.compile("|".join([*LOCATION_VARIABLES, _REPOSITORY, _ENCLOSING_AGENT, "PWD", "OLDPWD"]))


def child_env() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _DROPPED.fullmatch(name)}


def locate(place: str) -> Path | None:
    """Expand `~/path`, or the first usable one of `$VARIABLE/path|other`; None if there is none."""
    for option in place.split("|"):
        path = Path(os.path.expanduser(os.path.expandvars(option)))  # noqa: PTH111 (pathlib may raise)
        if path.is_absolute() and (option[0] != "$" or os.environ.get(option[1:].partition("/")[0])):
            return path
    return None

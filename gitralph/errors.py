"""Exit codes, and the one kind of error that users see."""

from enum import IntEnum


class ExitCode(IntEnum):
    FINISHED = 0
    WORK_REMAINS = 1
    CANNOT_RUN = 2
    NEEDS_PERSON = 3
    INTERRUPTED = 130


class RalphError(Exception):
    """An expected failure: `message` names the cause and `hint` the next step."""

    def __init__(self, message: str, hint: str = "", code: ExitCode = ExitCode.CANNOT_RUN) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code


class Interrupted(Exception):
    """The run was told to end while this piece of work was under way."""

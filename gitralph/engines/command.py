"""Any shell command as the agent (`--agent-cmd`)."""

import re
import time
from collections.abc import Callable
from functools import partial

from gitralph import text
from gitralph.engines.engine import Call, Engine, Launch
from gitralph.engines.events import AgentEvent, Error, Text
from gitralph.engines.stream import TEXT_LIMIT, Failure, Stream, last_words
from gitralph.process import Exit

NAME = "command"
_LINE_BYTES = 2000
# Lines beyond this rate are only in the transcript: nobody could read them as they pass.
_BURST_LINES = 1000
_LINES_PER_SECOND = 100
_NOT_RUN = re.compile(r"(?m)^\S*sh: .*?([^:\n]+): (?:(?:command )?not found|No such file|Permission denied)")


def engine(command: str) -> Engine:
    return Engine(name=NAME, launch=partial(_launch, command), stream=partial(_Stream, command))


def _launch(command: str, call: Call) -> Launch:
    env = {"RALPH_MODEL": call.model, "RALPH_EFFORT": call.effort}
    return Launch(["-c", f"exec 2>&1; {command}"], call.request.prompt, {k: v for k, v in env.items() if v})


class _Stream(Stream):
    def __init__(self, command: str, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._command = command
        self._partial = b""
        self._allowance = float(_BURST_LINES)
        self._refilled = time.monotonic()

    def feed(self, chunk: bytes) -> None:
        now = time.monotonic()
        self._allowance = min(_BURST_LINES, self._allowance + (now - self._refilled) * _LINES_PER_SECOND)
        self._refilled = now
        whole, newline, rest = (self._partial + (chunk or b"\n")).rpartition(b"\n")
        self._partial = rest[:_LINE_BYTES]
        room = int(self._allowance) if newline else 0
        for line in whole.split(b"\n", room)[:room]:
            self._allowance -= 1
            if line.strip():
                self.emit(Text(text.printable(line[:_LINE_BYTES].decode(errors="replace"))))

    def conclude(self, exit: Exit) -> Failure | None:
        self.text = text.printable(text.tail(exit.tail.strip(), TEXT_LIMIT))
        if exit.code == 0:
            return None
        words = last_words(exit.tail)
        # A script also exits with these codes when something that it calls is missing.
        missing = _NOT_RUN.findall(words) if exit.code in (126, 127) else []
        if any(name.strip() in self._command for name in missing):
            return Error(f"The agent command could not be run.\n{words}", "setup")
        return Error(f"The agent command exited with code {exit.code}.\n{words}".strip())

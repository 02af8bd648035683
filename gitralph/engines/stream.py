"""Reading an agent's output into events, and into an account of how its process went."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from gitralph import text
from gitralph.engines.events import AgentEvent, Error, Limit, Text, Tokens, ToolUse
from gitralph.engines.loose_json import Json
from gitralph.process import Exit, Lines

TEXT_LIMIT = 8000
_DENIED_LIMIT = 20
_TOOL_SUBJECTS = ("command", "file_path", "filePath", "pattern", "path", "url", "query", "description")

Failure = Limit | Error


class Stream(ABC):
    """The output of one process."""

    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        self.emit = emit
        self.finished = False
        self.failure: Failure | None = None  # the latest that the agent has not got past
        self.hopeless = False  # the CLI would go on retrying, to no purpose
        self.text = ""
        self.model: str | None = None
        self.tokens: Tokens | None = None
        self.cost: float | None = None
        self.denied: list[str] = []

    @abstractmethod
    def feed(self, chunk: bytes) -> None:
        """Take the next piece of stdout; an empty one is the end."""

    def feed_stderr(self, chunk: bytes) -> None:
        """For a CLI that reports something only there."""
        return

    @abstractmethod
    def conclude(self, exit: Exit) -> Failure | None:
        """Why the process, which ended by itself, did not finish its turn."""


class JsonStream(Stream):
    """One JSON object a line. Anything else, and any unknown event, is ignored."""

    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._lines = Lines(self._read_line)
        self._started = False

    @abstractmethod
    def read(self, event: Json) -> None: ...

    def feed(self, chunk: bytes) -> None:
        self._lines.add(chunk)

    def conclude(self, exit: Exit) -> Failure | None:
        if self.finished or self.failure:
            return None if self.finished else self.failure
        words = "\n".join(line for line in exit.tail.splitlines()[-20:] if not line.startswith('{"'))
        message = f"The agent exited with code {exit.code} before it finished.\n{last_words(words)}".strip()
        return Error(message, "other" if self._started or exit.code > 128 else "setup")

    def say(self, message: str) -> None:
        self.failure = None
        if message.strip():
            self.text = text.printable(text.tail(message.strip(), TEXT_LIMIT))
            self.emit(Text(self.text))

    def use(self, tool: str, detail: str) -> None:
        self.failure = None
        self.emit(ToolUse(text.one_line(tool), text.one_line(detail)))

    def deny(self, tool: str, detail: str) -> None:
        if (what := text.one_line(detail or tool)) not in self.denied and len(self.denied) < _DENIED_LIMIT:
            self.denied.append(what)

    def fail(self, failure: Failure) -> None:
        if failure != self.failure:
            self.emit(failure)
        self.failure = failure

    def _read_line(self, line: bytes) -> None:
        if line.startswith(b"{") and (event := Json.parse(line))["type"]:
            self._started = True
            self.read(event)


def subject(arguments: Json) -> str:
    """What a tool call is about."""
    return next((arguments[key].text for key in _TOOL_SUBJECTS if arguments[key].text), "")


def brief(message: str) -> str:
    return text.one_line(message, 500)


def last_words(output: str) -> str:
    return text.printable(text.tail(output.strip(), 2000))


def by_status(status: int, message: str, until: float | None = None) -> Failure:
    """What an HTTP status from the provider means for the run."""
    if status == 429:
        return Limit("rate", message, until)
    if status == 408 or status >= 500:
        return Limit("outage", message, until)
    if status in (401, 403):
        return Error(message, "login")
    if status in (402, 404):
        return Error(message, "credit" if status == 402 else "model")
    return Error(message)

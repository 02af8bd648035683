"""Gemini CLI."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from gitralph.engines.engine import Call, Engine, Launch, option
from gitralph.engines.events import AgentEvent, Error, Limit, Tokens
from gitralph.engines.loose_json import Json
from gitralph.engines.prompt import no_command, no_mentions
from gitralph.engines.stream import TEXT_LIMIT, Failure, JsonStream, brief, by_status, last_words, subject
from gitralph.errors import RalphError
from gitralph.files import write_file
from gitralph.process import Exit
from gitralph.resources import IO_FOLDER

_POLICY = Path(__file__).with_name("gemini_policy.toml")
_BORROWING = f"{IO_FOLDER}/borrowing"
_NOT_LOGGED_IN = 41
# It exits with the HTTP status modulo 256.
_STATUSES = {status % 256: status for status in (400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504)}
_HOME = "$GEMINI_CLI_HOME/.gemini{0}|~/.gemini{0}"


def _launch(call: Call) -> Launch:
    args = [
        *("--output-format=stream-json", "--skip-trust", "--approval-mode=yolo"),
        f"--policy={_POLICY}",
        *option("--model", call.model),
        *call.user_args,
    ]
    env = {}
    if call.confinement == "own":
        env["GEMINI_SANDBOX"] = "sandbox-exec"
    elif call.confinement == "bubblewrap":
        env["GEMINI_SANDBOX"] = "false"  # docker is out of reach in there
    env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"  # the flag comes too late for the workspace's settings
    around = _thinking_level(call.request.cwd, call.effort) if call.effort else nullcontext()
    # It takes every at sign for a file, and rewrites the word after it to the nearest match.
    return Launch(args, no_command(no_mentions(call.request.prompt)), env, around)


@contextmanager
def _thinking_level(workspace: Path, effort: str) -> Iterator[None]:
    """There is no flag for it, and a system settings file counts only if root owns it: borrow the project's."""
    folder = workspace.resolve() / ".gemini"
    file, had_folder = folder / "settings.json", folder.exists()
    try:
        if file.resolve() != file:
            raise ValueError("it is a link")
        own = file.read_bytes() if file.exists() else None
        settings = json.loads(own or b"{}")
        config = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": effort.upper()}}}
        override = {"match": {"overrideScope": "core"}, "modelConfig": config}
        settings.setdefault("modelConfigs", {}).setdefault("customOverrides", []).append(override)
    except (ValueError, AttributeError) as error:
        hint = "Make it a plain JSON file, or drop --effort."
        raise RalphError(f"The effort cannot be added to .gemini/settings.json: {error}.", hint) from None
    write_file(workspace / _BORROWING, b"")
    folder.mkdir(exist_ok=True)
    file.write_bytes(lent := json.dumps(settings, indent=2).encode())
    try:
        yield
    finally:
        if file.resolve() == file and file.is_file() and file.read_bytes() == lent:
            file.unlink()
            if own is not None:
                file.write_bytes(own)
            elif not had_folder and not any(folder.iterdir()):
                folder.rmdir()
        with suppress(OSError):
            (workspace / _BORROWING).unlink()


def borrowed_files(workspace: Path) -> list[str]:
    """The project's files that hold our settings, in a workspace whose runner was killed."""
    return [".gemini/settings.json"] if (workspace / _BORROWING).exists() else []


def _logins(env: Mapping[str, str], model: str) -> tuple[str, ...]:
    return ("google",) if env.get("GOOGLE_GENAI_USE_VERTEXAI") or env.get("GOOGLE_CLOUD_PROJECT") else ()


class _Stream(JsonStream):
    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._deltas = ""
        self._last_tool = ("", "")
        self._problem: Failure | None = None
        self._api_error = ""

    def read(self, event: Json) -> None:
        kind = event["type"].text
        if kind == "message" and event["role"].text == "assistant":
            self._deltas = (self._deltas + event["content"].text)[-2 * TEXT_LIMIT :]
            return
        if self._deltas:
            self.say(self._deltas)
            self._deltas = ""
        match kind:
            case "init":
                self.model = event["model"].text or None
            case "tool_use":
                self._last_tool = event["tool_name"].text, subject(event["parameters"])
                self.use(*self._last_tool)
            case "tool_result" if event["error"]["type"].text == "policy_violation":
                self.deny(*self._last_tool)
            case "error":
                message = brief(event["message"].text)
                if event["severity"].text == "error" or "Loop detected" in message:
                    self._problem = Limit("outage", message) if "transient" in message else Error(message)
            case "result":
                self._result(event)

    def conclude(self, exit: Exit) -> Failure | None:
        if self._api_error:
            self.fail(_classify(self._api_error, _STATUSES.get(exit.code, 0)))
        elif exit.code == _NOT_LOGGED_IN:
            self.fail(Error(last_words(exit.tail), "login"))
        return super().conclude(exit)

    def _result(self, event: Json) -> None:
        stats = event["stats"]
        if stats["total_tokens"]:
            cached, prompt = stats["cached"].count, stats["input_tokens"].count
            # Thinking is billed as output, but shows only in the total.
            output = max(stats["output_tokens"].count, stats["total_tokens"].count - prompt)
            self.tokens = Tokens(max(0, prompt - cached), cached, output)
        self._api_error = brief(event["error"]["message"].text)
        if self._problem:
            self.fail(self._problem)
        elif event["status"].text == "success":
            self.finished = bool(self.tokens or self.text)
            if not self.finished:
                self.fail(Error("The agent ended without asking the model; the prompt may be too long."))


def _classify(message: str, status: int) -> Failure:
    words = message.lower()
    wait = re.search(r"retry (?:after|in) (\d{1,7}(?:\.\d+)?)s", words)
    until = time.time() + float(wait[1]) if wait else None
    if reset := re.search(r"reset after (?:(\d{1,4})h)?(?:(\d{1,4})m)?(?:(\d{1,7})s)?", words):
        hours, minutes, seconds = (int(part or 0) for part in reset.groups())
        until = time.time() + hours * 3600 + minutes * 60 + seconds
    if re.search("daily quota|exhausted your capacity", words):
        return Limit("usage", message, until)
    if "api key not valid" in words or "api key expired" in words:
        return Error(message, "login")
    if re.search(r"models/\S+ is not found|requested entity was not found", words):
        return Error(message, "model")
    if not status and re.search("fetch failed|econn|enotfound|etimedout|socket|terminated", words):
        return Limit("outage", message)
    return by_status(status, message, until)


ENGINE = Engine(
    name="gemini",
    launch=_launch,
    stream=_Stream,
    package="@google/gemini-cli",
    efforts=("low", "medium", "high"),
    has_own_sandbox=lambda: sys.platform == "darwin",
    state=(_HOME.format(""),),
    protected=tuple(
        _HOME.format(f"/{name}") for name in ("settings.json", "GEMINI.md", "commands", "policies", ".env")
    ),
    logins=_logins,
    api_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    login_hint="Run `gemini` and sign in, or correct GEMINI_API_KEY.",
)

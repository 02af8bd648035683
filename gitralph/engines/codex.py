"""Codex CLI."""

import json
import re
import shutil
import sys
from collections.abc import Callable
from datetime import datetime

from gitralph.engines.engine import Call, Engine, Launch, option
from gitralph.engines.events import AgentEvent, Error, Limit, Tokens
from gitralph.engines.loose_json import Json
from gitralph.engines.stream import Failure, JsonStream, brief, by_status

_RESET = re.compile(r"try again at (?:(\w{3}) (\d+)\w*, (\d{4}) )?(\d+:\d\d)\s*([ap]m)")
_NETWORK_WAITS = 3
_HOME = "$CODEX_HOME{0}|~/.codex{0}"


def _launch(call: Call) -> Launch:
    settings = ['approval_policy="never"']
    if call.effort:
        settings.append(f"model_reasoning_effort={json.dumps(call.effort)}")
    sandbox = ["--sandbox=danger-full-access"]
    if call.confinement == "own":
        sandbox = ["--sandbox=workspace-write", *(f"--add-dir={path}" for path in call.writable)]
        settings.append("sandbox_workspace_write.network_access=true")
    args = [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", *sandbox),
        *(word for setting in settings for word in ("-c", setting)),
        *option("--model", call.model),
        *call.user_args,
        "-",
    ]
    return Launch(args, call.request.prompt)


def _has_own_sandbox() -> bool:
    # On Linux it brings a copy of bubblewrap, which is no help where the installed one is forbidden.
    return sys.platform == "darwin" or (sys.platform == "linux" and not shutil.which("bwrap"))


class _Stream(JsonStream):
    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._network_waits = 0

    def read(self, event: Json) -> None:
        match event["type"].text:
            case "item.started" | "item.completed" as stage:
                self._network_waits = 0
                self._item(event["item"], started=stage == "item.started")
            case "error":
                message = event["message"].text
                self.fail(_classify(re.sub(r"^Reconnecting\.\.\. \d+/\d+ \((.*)\)$", r"\1", message)))
                # Without a network it waits for ever.
                self._network_waits += "waiting for network" in message
                self.hopeless = self._network_waits >= _NETWORK_WAITS
            case "turn.failed":
                self.fail(_classify(event["error"]["message"].text))
            case "turn.completed":
                self.finished = True
                if usage := event["usage"]:
                    cached = usage["cached_input_tokens"].count
                    fresh = max(0, usage["input_tokens"].count - cached)
                    self.tokens = Tokens(fresh, cached, usage["output_tokens"].count)

    def _item(self, item: Json, *, started: bool) -> None:
        match item["type"].text, started:
            case "agent_message", False:
                self.say(item["text"].text)
            case "command_execution", True:
                self.use("shell", _unwrapped(item["command"].text))
            case "command_execution", False if item["status"].text == "declined":
                self.deny("shell", _unwrapped(item["command"].text))
            case "file_change", False:
                self.use("edit", " ".join(change["path"].text for change in item["changes"].children))
            case "mcp_tool_call", True:
                self.use(item["tool"].text, item["server"].text)
            case "web_search", False:
                self.use("search", item["query"].text)


def _unwrapped(command: str) -> str:
    return re.sub(r"""(?s)^\S*sh -l?c (['"]?)(.*)\1$""", r"\2", command)


def _classify(error: str) -> Failure:
    """Its error events have no code, only a message, which is the CLI's and never the agent's."""
    message = brief(error)
    words = message.lower()
    if "usage limit" in words:
        return Limit("usage", message, _reset_time(words))
    if re.search("quota exceeded|out of credits|upgrade to plus", words):
        return Error(message, "credit")
    if re.search(r"model.* (does not exist|not found|is not supported)", words):
        return Error(message, "model")
    if re.search("missing environment variable|(sign|log) in again|could not be refreshed", words):
        return Error(message, "login")
    if status := re.search(r"status:? (\d{3})\b", words):
        return by_status(int(status[1]), message)
    if "rate limit" in words:
        return Limit("rate", message)
    if "incomplete response" in words:  # the model's output was cut short, not the connection
        return Error(message)
    if re.search("at capacity|high demand|overloaded|network|connection|disconnected|timed out", words):
        return Limit("outage", message)
    return Error(message)


def _reset_time(words: str) -> float | None:
    """It gives local time to the minute, and a date unless that is today."""
    if not (found := _RESET.search(words)):
        return None
    month, day, year, clock, half = found.groups()
    date = f"{month} {day} {year}" if month else f"{datetime.now():%b %d %Y}"
    try:
        return datetime.strptime(f"{date} {clock} {half}", "%b %d %Y %I:%M %p").timestamp() + 59
    except (ValueError, OverflowError):
        return None


ENGINE = Engine(
    name="codex",
    launch=_launch,
    stream=_Stream,
    package="@openai/codex",
    efforts=("low", "medium", "high", "xhigh", "max", "ultra", "persistent"),
    has_own_sandbox=_has_own_sandbox,
    state=(_HOME.format(""),),
    protected=tuple(_HOME.format(f"/{name}") for name in ("config.toml", "AGENTS.md", "hooks.json", "rules")),
    api_keys=("CODEX_API_KEY",),
    login_hint="Run `codex login`, or correct CODEX_API_KEY.",
    login_check=("login", "status"),
)

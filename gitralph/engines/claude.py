"""Claude Code."""

import json
import signal
import sys
from collections.abc import Callable, Mapping

from gitralph.engines.engine import Call, Engine, Launch, option
from gitralph.engines.events import AgentEvent, Error, Limit, Tokens
from gitralph.engines.loose_json import Json
from gitralph.engines.prompt import no_command, no_outside_mentions
from gitralph.engines.stream import Failure, JsonStream, brief, by_status, subject
from gitralph.resources import IO_FOLDER

# Leaves out what has no use unattended: questions, plan mode, schedules and worktrees.
_TOOLS = "Bash,Read,Grep,Glob,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill,Agent"
# Its own sandbox has no setting for "any host".
_REGISTRIES = (
    "pypi.org files.pythonhosted.org registry.npmjs.org registry.yarnpkg.com crates.io *.crates.io "
    "proxy.golang.org sum.golang.org repo.maven.apache.org *.gradle.org rubygems.org *.rubygems.org "
    "github.com *.github.com *.githubusercontent.com"
)
_CLOUDS = {"BEDROCK": "aws", "VERTEX": "google", "FOUNDRY": "azure"}
_HOME = "$CLAUDE_CONFIG_DIR{0}|~/.claude{0}"


def _launch(call: Call) -> Launch:
    # A list of allowed tools, since the mode that skips permissions is refused to root.
    mode, allowed = "acceptEdits", ["Read", "WebFetch", "WebSearch", "Skill"]
    if call.request.read_only and call.confinement != "bubblewrap":
        mode, allowed = "dontAsk", [*allowed, f"Edit(./{IO_FOLDER}/**)"]
    elif call.confinement != "own":
        allowed.append("Edit")
    args = [
        *("-p", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
        *(f"--tools={_TOOLS}", f"--permission-mode={mode}", f"--allowedTools=Bash,{','.join(allowed)}"),
        *option("--settings", _own_sandbox(call) if call.confinement == "own" else None),
        *option("--model", call.model),
        *option("--effort", call.effort),
        *option("--max-budget-usd", f"{call.budget_usd:.6f}" if call.budget_usd else None),
        *call.user_args,
    ]
    env = {
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # they keep it alive after its result
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # a reset could not take memories back
        "BASH_DEFAULT_TIMEOUT_MS": call.request.env.get("BASH_DEFAULT_TIMEOUT_MS", "600000"),
    }
    if call.effort:
        env["CLAUDE_CODE_EFFORT_LEVEL"] = call.effort  # an inherited value would beat the flag
    return Launch(args, no_command(no_outside_mentions(call.request.prompt, call.request.cwd)), env)


def _own_sandbox(call: Call) -> str:
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "autoAllowBashIfSandboxed": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {"allowWrite": [str(path) for path in call.writable]},
        "network": {"allowLocalBinding": True, "allowedDomains": _REGISTRIES.split()},
    }
    return json.dumps({"sandbox": sandbox})


def _logins(env: Mapping[str, str], model: str) -> tuple[str, ...]:
    return tuple(kind for cloud, kind in _CLOUDS.items() if env.get(f"CLAUDE_CODE_USE_{cloud}"))


def _tokens(usage: Json) -> Tokens:
    fresh = usage["input_tokens"].count + usage["cache_creation_input_tokens"].count
    return Tokens(fresh, usage["cache_read_input_tokens"].count, usage["output_tokens"].count)


class _Stream(JsonStream):
    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._error_code = ""
        self._message_id = ""
        self._usage_limit: Json | None = None

    def read(self, event: Json) -> None:
        match event["type"].text, event["subtype"].text:
            case "system", "init":
                self.model = event["model"].text or None
            case "system", "api_retry":
                self._retrying(event)
            case "rate_limit_event", _:
                info = event["rate_limit_info"]
                rejected = info["status"].text == "rejected" and not info["isUsingOverage"]
                self._usage_limit = info if rejected else None
            case "assistant", _:
                self._error_code = event["error"].text
                if not self._error_code:
                    self._message(event["message"])
            case "result", _:
                self._result(event)

    def _retrying(self, event: Json) -> None:
        code, status = event["error"].text, event["error_status"].count
        message = f"API error {status}: {code}" if status else "No answer from the API"
        self.fail(self._classify(code, status or 503, brief(message)))
        # It would try a bad login for three minutes. The first retry may be with a refreshed token.
        self.hopeless = isinstance(self.failure, Error) and status == 401 and event["attempt"].count > 1

    def _message(self, message: Json) -> None:
        # Counted here too, for a process that never gets to its result. Each block repeats the usage.
        if message["id"].text != self._message_id:
            self._message_id = message["id"].text
            self.tokens = (self.tokens or Tokens(0, 0, 0)) + _tokens(message["usage"])
        for block in message["content"].children:
            if block["type"].text == "text":
                self.say(block["text"].text)
            elif block["type"].text == "tool_use":
                self.use(block["name"].text, subject(block["input"]))

    def _result(self, event: Json) -> None:
        self.cost = event["total_cost_usd"].number
        if models := event["modelUsage"].children:
            self.tokens = Tokens(
                sum(usage["inputTokens"].count + usage["cacheCreationInputTokens"].count for usage in models),
                sum(usage["cacheReadInputTokens"].count for usage in models),
                sum(usage["outputTokens"].count for usage in models),
            )
        elif event["usage"]["output_tokens"].count:
            self.tokens = _tokens(event["usage"])
        for denial in event["permission_denials"].children:
            self.deny(denial["tool_name"].text, subject(denial["tool_input"]))
        if not event["is_error"]:
            self.finished = True
            return
        reason = event["terminal_reason"].text
        if reason.startswith("aborted"):  # its answer to our signal says nothing new
            return
        message = event["result"].text or " ".join(error.text for error in event["errors"].children)
        status = event["api_error_status"].count
        if self._usage_limit and not status and not self._error_code:
            status = 429
        if reason == "api_error" and not status and self._error_code in ("", "unknown", "server_error"):
            status = 503  # no connection
        self.fail(self._classify(self._error_code, status, brief(message or event["subtype"].text)))

    def _classify(self, code: str, status: int, message: str) -> Failure:
        if code == "authentication_failed":
            return Error(message, "login")
        if code == "billing_error":
            return Error(message, "credit")
        if code == "model_not_found":
            return Error(message, "model")
        if (code == "rate_limit" or status == 429) and self._usage_limit:
            return Limit("usage", message, self._usage_limit["resetsAt"].number)
        return by_status(429 if code == "rate_limit" else status, message)


ENGINE = Engine(
    name="claude",
    launch=_launch,
    stream=_Stream,
    package="@anthropic-ai/claude-code",
    efforts=("low", "medium", "high", "xhigh", "max"),
    reports_cost=True,
    has_own_sandbox=lambda: sys.platform == "darwin",  # on Linux it is built on bubblewrap
    state=(_HOME.format(""),),
    protected=tuple(
        _HOME.format(f"/{name}")
        for name in ("settings.json", "CLAUDE.md", "hooks", "commands", "agents", "skills", "local")
    ),
    logins=_logins,
    api_keys=("ANTHROPIC_API_KEY",),
    login_hint="Run `claude auth login`, or correct ANTHROPIC_API_KEY.",
    login_check=("auth", "status"),
    stop_signal=signal.SIGINT,  # the only one after which it still reports its cost
)

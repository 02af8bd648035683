"""opencode."""

import json
import re
import time
from collections.abc import Callable, Mapping

from gitralph.engines.engine import Call, Engine, Launch, option
from gitralph.engines.events import AgentEvent, Error, Limit, Tokens
from gitralph.engines.loose_json import Json
from gitralph.engines.stream import Failure, JsonStream, brief, by_status, subject
from gitralph.process import Lines, places
from gitralph.resources import IO_FOLDER

_CUT_STEPS = 5
_LOGGED_ERROR = re.compile(r'timestamp=\S+ level=ERROR \S+ message="stream error" .* error\.error="(.*)"')
_PROVIDERS = {
    "amazon-bedrock": "aws",
    "google-vertex": "google",
    "azure": "azure",
    "github": "github",
    "gitlab": "gitlab",
}


def _launch(call: Call) -> Launch:
    # A permission left at "ask" ends the run, whereas after "deny" the model goes on.
    only_results = call.request.read_only and call.confinement != "bubblewrap"
    permissions = {
        "read": "allow",
        "edit": {"*": "deny", f"*{IO_FOLDER}/*": "allow"} if only_results else "allow",
        "bash": "allow",
        "webfetch": "allow",
        "external_directory": "allow",
        "doom_loop": "deny",
        "question": "deny",
    }
    args = [
        # Without a title it spends a request on making one up.
        *("run", "--format=json", f"--dir={call.request.cwd}", "--title=git ralph"),
        *("--print-logs", "--log-level=ERROR"),
        *option("--model", call.model),
        *option("--variant", call.effort),
        *call.user_args,
    ]
    env = {"OPENCODE_PERMISSION": json.dumps(permissions), "OPENCODE_DISABLE_AUTOUPDATE": "1"}
    return Launch(args, call.request.prompt, env)


def _logins(env: Mapping[str, str], model: str) -> tuple[str, ...]:
    return tuple(kind for provider, kind in _PROVIDERS.items() if model.startswith(provider))


class _Stream(JsonStream):
    def __init__(self, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(emit)
        self._cut_steps = 0
        self._gave_up = False
        self._log = Lines(self._read_log)

    def feed_stderr(self, chunk: bytes) -> None:
        self._log.add(chunk)

    def _read_log(self, line: bytes) -> None:
        """Only its log shows that it is waiting for the provider, which it may do for hours."""
        if self._gave_up or not (logged := _LOGGED_ERROR.match(line.decode(errors="replace"))):
            return
        message = brief(logged[1].removeprefix("AI_APICallError: "))
        if "usage limit" in message.lower():
            self.fail(Limit("usage", message))
            self.hopeless = True
        elif re.search("(?i)rate.limit|too many requests", message):
            self.fail(Limit("rate", message))

    def read(self, event: Json) -> None:
        part = event["part"]
        match event["type"].text:
            case "step_start":
                self.finished = self._gave_up = False  # a summary of the context also ends with "stop"
            case "text" if not part["synthetic"]:
                self.say(part["text"].text)
            case "tool_use":
                tool, state = part["tool"].text, part["state"]
                self.use(tool, subject(state["input"]))
                if re.match("The user (rejected permission|has specified a rule)", state["error"].text):
                    self.deny(tool, subject(state["input"]))
            case "step_finish":
                self._step(part)
            case "error":
                self.finished, self._gave_up = False, True
                self.fail(self._classify(event["error"]["name"].text, event["error"]["data"]))

    def _step(self, step: Json) -> None:
        used = step["tokens"]
        self.tokens = (self.tokens or Tokens(0, 0, 0)) + Tokens(
            used["input"].count + used["cache"]["write"].count,
            used["cache"]["read"].count,
            used["output"].count + used["reasoning"].count,
        )
        if cost := step["cost"].number:  # it says 0 for a model whose price it does not know
            self.cost = (self.cost or 0) + cost
        reason = step["reason"].text
        self.finished = reason == "stop"
        self._cut_steps = self._cut_steps + 1 if reason in ("unknown", "other") else 0
        if self._cut_steps >= _CUT_STEPS:  # it would ask again for ever, without a pause
            self.fail(Limit("outage", "The provider keeps cutting its replies short."))
            self.hopeless = True
        elif reason in ("length", "content-filter"):
            self.fail(Error(f"The model's reply was cut short ({reason})."))

    def _classify(self, name: str, data: Json) -> Failure:
        message = brief(data["message"].text or name)
        if name == "ProviderAuthError":
            return Error(message, "login")
        if name == "UnknownError" and self.tokens is None:  # all that it says of a model it cannot use
            return Error(f"{message} This usually means an unknown model or a missing login.", "setup")
        if name != "APIError":
            return Error(message)
        body = Json.parse(data["responseBody"].text)["error"]
        wait = data["responseHeaders"]["retry-after"].text
        until = time.time() + int(wait) if re.fullmatch("[0-9]{1,7}", wait) else None
        if body["type"].text == "usage_limit_reached":
            return Limit("usage", message, body["resets_at"].number or until)
        if body["type"].text == "insufficient_quota" or "credit balance" in message:
            return Error(message, "credit")
        return by_status(data["statusCode"].count or (503 if data["isRetryable"] else 0), message, until)


ENGINE = Engine(
    name="opencode",
    launch=_launch,
    stream=_Stream,
    package="opencode-ai",
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    reports_cost=True,
    state=tuple(place("opencode") for place in (places.data, places.state, places.cache, places.config)),
    protected=tuple(
        places.config(f"opencode/{name}")
        for name in ("opencode.json", "opencode.jsonc", "AGENTS.md", "plugin", "plugins", "tool", "tools")
    ),
    logins=_logins,
    api_keys=("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"),
    login_hint="Run `opencode auth login`, or correct the provider's API key.",
)

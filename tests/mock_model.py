"""A scripted stand-in for model APIs, for driving real coding-agent CLIs offline.

    with MockModel(steps) as model:
        ...  # model.url, model.requests

Standard library only; listens on 127.0.0.1; accepts any key. One port speaks:
    POST /v1/messages                         Anthropic Messages     (claude)
    POST .../responses                        OpenAI Responses SSE   (codex)
    POST .../chat/completions                 Chat Completions SSE   (opencode)
    POST /v1beta/models/M:[stream]GenerateContent   Gemini           (gemini)
real_agents.py points each CLI here.

The script is a list of steps. Every request that offers tools takes the next
step, and the last step repeats for ever. Requests without tools (titles, summaries)
get a short text, unless the step that is due is an error.
    {"write": "/abs/path", "content": "hi\\n"}   call the CLI's own file-writing tool
    {"shell": "make test"}                      call the CLI's own shell tool
    {"text": "done"}                            final message
    {"error": KIND, "retry_after": 2}           KIND is rate_limit, auth, model or
                                                usage_limit (with "reset_in": seconds)
    {"sleep": 30, ...}                          wait before doing the rest of the step
The script may also be a function from the agent's prompt to such a list. Each prompt then
has its own place in its own list, and is asked for a new list after a final message.

Every reply reports 1000 fresh input, 200 cached input and 50 output tokens.
Error bodies imitate the vendors' formats; they are not recordings of live services.
"""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CLI_CONTEXT = re.compile(r"\s*(<(system-reminder|environment_context|session_context)>|# AGENTS.md)")
STATUS = {"rate_limit": 429, "usage_limit": 429, "auth": 401, "model": 404}


def prompt_of(body):
    """What the user said before the model's first reply, without the CLI's own additions."""
    texts = []
    for message in body.get("messages") or body.get("contents") or body.get("input") or []:
        if message.get("role") in ("assistant", "model") or "call_id" in message:
            break
        if message.get("role") == "user":
            content = message.get("content") or message.get("parts") or []
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(text for text in texts if not CLI_CONTEXT.match(text)).strip()


def tool_names(body):
    tools = list(body.get("tools") or [])
    if isinstance(body.get("input"), list):  # Responses can carry tools as an input item
        for item in body["input"]:
            tools += item.get("tools") or []
    names = []
    while tools:
        tool = tools.pop(0)
        nested = tool.get("functionDeclarations") or tool.get("tools")
        if nested:
            tools += nested
        else:
            names.append(tool.get("name") or tool.get("function", {}).get("name") or tool.get("type"))
    return names


def tool_call(api, step, names):
    """Return (name, arguments); str arguments mean a Responses free-form tool."""
    if "write" in step:
        path, content = step["write"], step.get("content", "")
        if api == "responses":
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
            if "apply_patch" in names:
                return "apply_patch", patch
            if "exec" in names:  # "code mode": tools are called from JavaScript
                return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"
            return "exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}EOF"}
        if api == "chat":
            return "write", {"filePath": path, "content": content}
        return "Write" if api == "anthropic" else "write_file", {"file_path": path, "content": content}
    if "shell" in step:
        if api == "responses":
            args = {"cmd": step["shell"]}
            if "exec_command" not in names and "exec" in names:
                return "exec", f"text(await tools.exec_command({json.dumps(args)}))"
            return "exec_command", args
        name = {"anthropic": "Bash", "chat": "bash", "gemini": "run_shell_command"}[api]
        return name, {"command": step["shell"], "description": "run"}
    return None


def anthropic_error(kind, model, *_):
    code, message = {
        "rate_limit": ("rate_limit_error", "This request would exceed your organization's rate limit."),
        "usage_limit": ("rate_limit_error", "This request would exceed your account's rate limit."),
        "auth": ("authentication_error", "invalid x-api-key"),
        "model": ("not_found_error", f"model: {model}"),
    }[kind]
    return {"type": "error", "error": {"type": code, "message": message}}


def anthropic_usage_headers(reset_in):
    reset = int(time.time()) + reset_in
    values = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    values |= {"5h-status": "rejected", "5h-reset": reset, "5h-utilization": "1.0"}
    return {f"anthropic-ratelimit-unified-{key}": value for key, value in values.items()}


def gemini_error(kind, model, *_):
    code, message = {
        "rate_limit": ("RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
        "usage_limit": ("RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        "auth": ("UNAUTHENTICATED", "API key not valid. Please pass a valid API key."),
        "model": ("NOT_FOUND", f"models/{model} is not found for API version v1beta."),
    }[kind]
    daily = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    }
    details = [daily] if kind == "usage_limit" else []
    return {"error": {"code": STATUS[kind], "status": code, "message": message, "details": details}}


def openai_error(kind, model, wait, reset_in):
    type_, code, message = {
        "rate_limit": (
            "tokens",
            "rate_limit_exceeded",
            f"Rate limit reached. Please try again in {wait or 1}s.",
        ),
        "usage_limit": ("usage_limit_reached", None, "The usage limit has been reached"),
        "auth": ("invalid_request_error", "invalid_api_key", "Incorrect API key provided."),
        "model": ("invalid_request_error", "model_not_found", f"The model `{model}` does not exist."),
    }[kind]
    error = {"type": type_, "code": code, "message": message}
    if kind == "usage_limit":
        error.update(plan_type="plus", resets_at=int(time.time()) + reset_in, resets_in_seconds=reset_in)
    return {"error": error}


def error_reply(api, step, model):
    """The status, body and headers."""
    kind, wait, reset_in = step["error"], step.get("retry_after"), step.get("reset_in", 7200)
    headers = {} if wait is None else {"retry-after": wait}
    if (api, kind) == ("anthropic", "usage_limit"):
        headers |= anthropic_usage_headers(reset_in)
    body = {"anthropic": anthropic_error, "gemini": gemini_error}.get(api, openai_error)
    return STATUS[kind], body(kind, model, wait, reset_in), headers


def anthropic_events(n, model, step, call):
    usage = {
        "input_tokens": 1000,
        "cache_read_input_tokens": 200,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    if call:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": call[0], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}, "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
        stop = "end_turn"
    return [
        {
            "type": "message_start",
            "message": {
                "id": f"msg_{n}",
                "type": "message",
                "role": "assistant",
                "model": model,
                "content": [],
                "stop_reason": None,
                "usage": usage,
            },
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}},
        {"type": "message_stop"},
    ]


def responses_events(n, model, step, call):
    if call and isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{n}", "name": call[0], "input": call[1]}
    elif call:
        item = {
            "type": "function_call",
            "call_id": f"call_{n}",
            "name": call[0],
            "arguments": json.dumps(call[1]),
        }
    else:
        item = {
            "type": "message",
            "id": f"msg_{n}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["text"]}],
        }
    response = {
        "id": f"resp_{n}",
        "usage": {
            "input_tokens": 1200,
            "input_tokens_details": {"cached_tokens": 200},
            "output_tokens": 50,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 1250,
        },
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{n}"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat_events(n, model, step, call):
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta, stop = (
            {"tool_calls": [{"index": 0, "id": f"call_{n}", "type": "function", "function": function}]},
            "tool_calls",
        )
    else:
        delta = {"content": step["text"]}
        stop = "stop"
    base = {
        "id": f"chatcmpl-{n}",
        "object": "chat.completion.chunk",
        "created": int(time.time()),
        "model": model,
    }
    usage = {
        "prompt_tokens": 1200,
        "completion_tokens": 50,
        "total_tokens": 1250,
        "prompt_tokens_details": {"cached_tokens": 200},
    }
    return [
        {**base, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
        "[DONE]",
    ]


def gemini_events(n, model, step, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": step["text"]}
    candidate = {"content": {"role": "model", "parts": [part]}, "index": 0, "finishReason": "STOP"}
    usage = {
        "promptTokenCount": 1200,
        "cachedContentTokenCount": 200,
        "candidatesTokenCount": 50,
        "totalTokenCount": 1250,
    }
    return [{"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}]


EVENTS = {
    "anthropic": anthropic_events,
    "responses": responses_events,
    "chat": chat_events,
    "gemini": gemini_events,
}
ROUTES = {
    "/messages": "anthropic",
    "/responses": "responses",
    "/chat/completions": "chat",
    "enerateContent": "gemini",
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def send_json(self, status, payload, headers=None):
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("connection", "close")
        for key, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(data)

    def send_events(self, events):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        for event in events:
            if isinstance(event, dict) and "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            self.wfile.write(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def do_GET(self):  # 426 makes a WebSocket client fall back to HTTP
        self.send_json(426 if self.headers.get("upgrade") else 404, {})

    def do_POST(self):
        with contextlib.suppress(ConnectionError):
            self.answer()

    def answer(self):
        raw = self.rfile.read(int(self.headers.get("content-length") or 0))
        path, server = self.path.split("?")[0], self.server
        if path.endswith(("count_tokens", "countTokens")):
            return self.send_json(200, {"input_tokens": 1000, "totalTokens": 1000})
        api = next((api for suffix, api in ROUTES.items() if path.endswith(suffix)), None)
        if api is None:
            return self.send_json(404, {})
        body = json.loads(raw)
        model = body.get("model") or re.search(r"models/([^:]+)", path).group(1)
        names = tool_names(body)
        record = {"model": model, "tools": names, "prompt": prompt_of(body), "body": body}
        step, n = server.take_step(record)
        if server.closing.wait(step.get("sleep", 0)):
            return None
        if "error" in step:
            return self.send_json(*error_reply(api, step, model))
        call = tool_call(api, step, names)
        events = EVENTS[api](n, model, step, call)
        if api == "gemini" and "stream" not in path:
            return self.send_json(200, events[0])
        if api == "anthropic" and not body.get("stream"):
            block = {**events[1]["content_block"], **({"input": call[1]} if call else {"text": step["text"]})}
            return self.send_json(200, {**events[0]["message"], "content": [block], **events[4]["delta"]})
        return self.send_events(events)


class MockModel(ThreadingHTTPServer):
    """Serves from the moment that it is made. `requests` has the model, tools, prompt and body of each."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.closing = threading.Event()
        self._script = script
        self._remaining = {}
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def take_step(self, request):
        with self._lock:
            self.requests.append(request)
            by_prompt = callable(self._script)
            if by_prompt and not request["tools"]:
                return {"text": "ok"}, len(self.requests)
            key = request["prompt"] if by_prompt else None
            if key not in self._remaining:
                self._remaining[key] = list(self._script(key) if by_prompt else self._script)
            steps = self._remaining[key]
            step = steps[0]
            if not request["tools"]:
                step = step if "error" in step else {"text": "ok"}
            elif len(steps) > 1:
                steps.pop(0)
            elif by_prompt and "text" in step:
                del self._remaining[key]
            return step, len(self.requests)

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()

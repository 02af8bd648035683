"""Each CLI's way of saying the same things, cut down to the fields that matter.

A case is (events, exit code). Every successful turn runs `make test`, says its text, and uses
2000 fresh input, 400 cached input and 100 output tokens.
"""

RESET = 4102444800  # the start of 2100


def _claude_says(number, block):
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 1}
    return {"type": "assistant", "message": {"id": f"m{number}", "content": [block], "usage": usage}}


def claude_success(text):
    usage = {"inputTokens": 1500, "cacheCreationInputTokens": 500, "cacheReadInputTokens": 400}
    result = {"total_cost_usd": 0.5, "modelUsage": {"m": {**usage, "outputTokens": 100}}}
    return [
        {"type": "system", "subtype": "init", "model": "m"},
        _claude_says(1, {"type": "tool_use", "name": "Bash", "input": {"command": "make test"}}),
        _claude_says(2, {"type": "text", "text": text}),
        {"type": "result", "subtype": "success", "is_error": False, "result": text, **result},
    ]


def _claude_error(code, status, *before, reason="api_error"):
    result = {"is_error": True, "terminal_reason": reason, "api_error_status": status, "total_cost_usd": 0}
    return [
        *before,
        {"type": "assistant", "error": code, "message": {"content": [{"type": "text", "text": "No."}]}},
        {"type": "result", "subtype": "success", "result": "No.", **result},
    ], 1


def claude_retry(status, code, attempt=1):
    return {
        "type": "system",
        "subtype": "api_retry",
        "attempt": attempt,
        "error_status": status,
        "error": code,
    }


def codex_success(text):
    command = {"type": "command_execution", "command": "/usr/bin/bash -lc 'make test'"}
    usage = {"input_tokens": 2400, "cached_input_tokens": 400, "output_tokens": 100}
    return [
        {"type": "turn.started"},
        {"type": "item.started", "item": command},
        {"type": "item.completed", "item": command},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    ]


def codex_error(message):
    return [{"type": "error", "message": message}, {"type": "turn.failed", "error": {"message": message}}], 1


def opencode_step(reason, cost=0.25):
    tokens = {"input": 1000, "output": 40, "reasoning": 10, "cache": {"read": 200, "write": 0}}
    return {"type": "step_finish", "part": {"reason": reason, "tokens": tokens, "cost": cost}}


def opencode_success(text, cost=0.25):
    return [
        {"type": "step_start"},
        {"type": "tool_use", "part": {"tool": "bash", "state": {"input": {"command": "make test"}}}},
        opencode_step("tool-calls", cost),
        {"type": "step_start"},
        {"type": "text", "part": {"text": text}},
        opencode_step("stop", cost),
    ]


def _opencode_error(status, body="", name="APIError"):
    data = {"message": "No.", "statusCode": status, "responseBody": body}
    return [{"type": "error", "error": {"name": name, "data": data}}], 1


def gemini_success(text):
    stats = {"total_tokens": 2500, "input_tokens": 2400, "cached": 400, "output_tokens": 60}
    return [
        {"type": "init", "model": "m"},
        {"type": "message", "role": "user", "content": "Do the task."},
        {"type": "tool_use", "tool_name": "run_shell_command", "parameters": {"command": "make test"}},
        {"type": "message", "role": "assistant", "content": text[:3], "delta": True},
        {"type": "message", "role": "assistant", "content": text[3:], "delta": True},
        {"type": "result", "status": "success", "stats": stats},
    ]


def _gemini_error(message, status):
    return [
        {"type": "result", "status": "error", "error": {"message": f"[API Error: {message}]"}}
    ], status % 256


SUCCESS = {
    "claude": claude_success,
    "codex": codex_success,
    "opencode": opencode_success,
    "gemini": gemini_success,
}
_REJECTED = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": RESET}}
FAILURES = {
    "claude": {
        "rate": _claude_error("rate_limit", 429),
        "usage": _claude_error("rate_limit", 429, _REJECTED),
        "outage": _claude_error("server_error", 529),
        "login": _claude_error("authentication_failed", None),
        "credit": _claude_error("billing_error", 400),
        "model": _claude_error("model_not_found", 404),
        "overflow": _claude_error("invalid_request", 400, reason="prompt_too_long"),
    },
    "codex": {
        "rate": codex_error("exceeded retry limit, last status: 429 Too Many Requests"),
        "usage": codex_error(
            "You’ve hit your usage limit. Buy credits or try again at Jan 1st, 2100 12:25 AM."
        ),
        "outage": codex_error("Selected model is at capacity."),
        "login": codex_error("unexpected status 401 Unauthorized"),
        "credit": codex_error("Quota exceeded. Check your plan and billing details."),
        "model": codex_error("The model `m` does not exist."),
        "overflow": codex_error("Codex ran out of room in the model's context window."),
    },
    "opencode": {
        "rate": _opencode_error(429),
        "usage": _opencode_error(
            429, f'{{"error": {{"type": "usage_limit_reached", "resets_at": {RESET}}}}}'
        ),
        "outage": _opencode_error(503),
        "login": _opencode_error(401),
        "credit": _opencode_error(429, '{"error": {"type": "insufficient_quota"}}'),
        "model": _opencode_error(404),
        "overflow": _opencode_error(None, name="ContextOverflowError"),
    },
    "gemini": {
        "rate": _gemini_error("Resource has been exhausted (e.g. check quota).", 429),
        "usage": _gemini_error("You have exhausted your daily quota on this model.", 429),
        "outage": _gemini_error("The model is overloaded.", 503),
        "login": _gemini_error("API key not valid.", 400),
        "credit": _gemini_error("Payment required.", 402),
        "model": _gemini_error("models/m is not found for API version v1beta.", 1),
        "overflow": _gemini_error("The input token count exceeds the maximum.", 400),
    },
}

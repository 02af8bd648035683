"""What single CLIs get wrong, or say in a way of their own."""

import json
from dataclasses import replace
from datetime import datetime

import pytest

from gitralph.config import Settings
from gitralph.engines import Agents, Limit, Waiting
from gitralph.engines.roster import ENGINES
from tests.engines import streams

HANG = "exec sleep 600"


def first_limit(bench, settings):
    turn = bench.turn(settings, on_event=lambda event: isinstance(event, Waiting) and bench.cancel.set())
    assert turn.outcome == "interrupted"
    return bench.seen(Limit)[-1]


def test_claude_is_not_left_to_retry_a_bad_login(replay, bench):
    retries = [streams.claude_retry(401, "authentication_failed", attempt) for attempt in (1, 2)]
    turn = bench.turn(replay("claude", (retries, HANG)))
    assert (turn.outcome, turn.fatal) == ("unavailable", True)


def test_a_timeout_spent_on_retries_is_not_an_attempt(replay, bench):
    settings = replay("claude", ([streams.claude_retry(429, "rate_limit")], HANG), timeout=0.5)
    assert first_limit(bench, settings).kind == "rate"


def test_claude_reports_denials_and_gets_the_budget(replay, bench):
    *events, result = streams.claude_success("done")
    result["permission_denials"] = [{"tool_name": "Bash", "tool_input": {"command": "npm install"}}] * 2
    turn = bench.turn(replay("claude", ([*events, result], 0)), budget_usd=2)
    assert (turn.outcome, turn.denied) == ("finished", ("npm install",))
    assert "--max-budget-usd=2.000000" in replay.args("claude")


@pytest.mark.parametrize(
    "written, escaped",
    [
        *((name, True) for name in ("/etc/hosts", "~/x", "../x", '"../a b"', "link", "link。", "link#L1")),
        *((name, False) for name in ("property", "types/node", "src/a.py")),
    ],
)
def test_claude_mentions_stay_in_the_workspace(written, escaped, replay, bench, home):
    (bench.cwd / "link").symlink_to(home / ".gitconfig")
    bench.turn(replay("claude", (streams.claude_success("done"), 0)), f"See @{written} now")
    assert replay.prompt("claude").splitlines()[0] == "See " + "\\" * escaped + f"@{written} now"


@pytest.mark.parametrize("engine", ["claude", "gemini"])
def test_a_prompt_is_never_a_slash_command(engine, replay, bench):
    bench.turn(replay(engine, (streams.SUCCESS[engine]("done"), 0)), " /clear")
    assert replay.prompt(engine) == "Your instructions:\n\n /clear"


def test_codex_is_not_left_waiting_for_a_network(replay, bench):
    waits = [{"type": "error", "message": "Reconnecting... waiting for network (Connection failed)"}] * 3
    assert first_limit(bench, replay("codex", (waits, HANG))).kind == "outage"


@pytest.mark.parametrize(
    "words, moment",
    [
        ("Jan 6th, 2100 12:25 AM", datetime(2100, 1, 6, 0, 25, 59)),
        ("Dec 31st, 2100 2:53 PM", datetime(2100, 12, 31, 14, 53, 59)),
        ("Feb 30th, 2100 2:53 PM", None),
        ("some time", None),
    ],
)
def test_codex_reset_times(words, moment, replay, bench):
    settings = replay("codex", streams.codex_error(f"You’ve hit your usage limit, try again at {words}."))
    assert first_limit(bench, settings).until == (moment and moment.timestamp())


def test_codex_keeps_its_own_sandbox_without_bubblewrap(replay, bench, monkeypatch):
    replay("codex", (streams.codex_success("done"), 0))
    monkeypatch.setitem(ENGINES, "codex", replace(ENGINES["codex"], has_own_sandbox=lambda: True))
    agents = Agents(Settings(engine="codex"), confined=False)
    bench.turn(agents)
    assert [arg for arg in replay.args("codex") if "--sandbox" in arg] == ["--sandbox=workspace-write"]
    assert agents.confinement() == "no bubblewrap: codex uses its own sandbox; the gates are not confined"


def test_opencode_is_not_left_looping_on_cut_replies(replay, bench):
    settings = replay("opencode", ([streams.opencode_step("unknown")] * 5, HANG))
    assert first_limit(bench, settings).kind == "outage"


def test_opencode_is_not_left_sleeping_through_a_usage_limit(replay, bench):
    line = (
        'timestamp=1 level=ERROR run=1 message="stream error" small=false error.error="Usage limit reached"'
    )
    assert first_limit(bench, replay("opencode", ([], f"echo '{line}' >&2; {HANG}"))).kind == "usage"


def test_opencode_can_finish_and_exit_with_an_error(replay, bench):
    overflow, _ = streams.FAILURES["opencode"]["overflow"]
    settings = replay("opencode", ([*overflow, *streams.opencode_success("done")], 1))
    assert bench.turn(settings).outcome == "finished"


def test_opencode_says_zero_for_an_unknown_cost(replay, bench):
    assert bench.turn(replay("opencode", (streams.opencode_success("done", cost=0), 0))).cost_usd is None


def test_opencode_is_told_its_folder_and_is_never_left_to_ask(replay, bench):
    settings = replay("opencode", (streams.opencode_success("done"), 'echo "$OPENCODE_PERMISSION" > rules'))
    bench.turn(settings)
    assert f"--dir={bench.cwd}" in replay.args("opencode")
    assert set(json.loads((bench.cwd / "rules").read_text()).values()) == {"allow", "deny"}


def test_gemini_calls_a_detected_loop_a_success(replay, bench):
    *events, result = streams.gemini_success("done")
    loop = {"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"}
    turn = bench.turn(replay("gemini", ([*events, loop, result], 0)))
    assert (turn.outcome, turn.detail) == ("failed", "Loop detected, stopping execution")


def test_gemini_calls_sending_nothing_a_success(replay, bench):
    settings = replay("gemini", ([{"type": "result", "status": "success", "stats": {"total_tokens": 0}}], 0))
    assert bench.turn(settings).outcome == "failed"


def test_gemini_reports_a_missing_login_only_by_its_exit_code(replay, bench):
    turn = bench.turn(replay("gemini", ([], 41)))
    assert turn.fatal and turn.hint.startswith("Run `gemini`")


def test_gemini_gets_every_at_sign_escaped(replay, bench):
    bench.turn(replay("gemini", (streams.gemini_success("done"), 0)), "@property a@b.c")
    assert replay.prompt("gemini").splitlines()[0] == "\\@property a\\@b.c"


def test_claudes_rejection_alone_marks_a_usage_limit(replay, bench):
    rejected = {
        "type": "rate_limit_event",
        "rate_limit_info": {"status": "rejected", "resetsAt": streams.RESET},
    }
    result = {"type": "result", "is_error": True, "result": "You've hit your limit"}
    limit = first_limit(bench, replay("claude", ([rejected, result], 1)))
    assert (limit.kind, limit.until) == ("usage", streams.RESET)


def test_claudes_tokens_without_a_table_by_model(replay, bench):
    result = {"type": "result", "is_error": False, "usage": {"input_tokens": 7, "output_tokens": 3}}
    turn = bench.turn(replay("claude", ([result], 0)))
    assert (turn.input_tokens, turn.output_tokens) == (7, 3)


def test_geminis_effort_joins_the_projects_settings_for_the_turn_only(replay, bench):
    own = bench.cwd / ".gemini/settings.json"
    own.parent.mkdir()
    own.write_text('{"theme": "ours"}')
    bench.turn(replay("gemini", ([], "cp .gemini/settings.json seen.json"), effort="low"))
    seen = (bench.cwd / "seen.json").read_text()
    assert '"ours"' in seen and '"LOW"' in seen
    assert own.read_text() == '{"theme": "ours"}'

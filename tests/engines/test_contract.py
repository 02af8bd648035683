"""What every built-in engine promises."""

import time

import pytest

from gitralph.engines import Limit, Text, Tokens, ToolUse, Waiting
from tests.engines.streams import FAILURES, SUCCESS

pytestmark = pytest.mark.parametrize("engine", SUCCESS)


def success(engine, text="All done."):
    return SUCCESS[engine](text), 0


def test_a_finished_turn(engine, replay, bench):
    turn = bench.turn(replay(engine, success(engine), model="m"))
    assert (turn.outcome, turn.text, turn.engine, turn.model) == ("finished", "All done.", engine, "m")
    assert (turn.input_tokens, turn.cached_tokens, turn.output_tokens) == (2000, 400, 100)
    assert turn.cost_usd == (0.5 if engine in ("claude", "opencode") else None)
    assert [use.detail for use in bench.seen(ToolUse)] == ["make test"]
    assert bench.seen(Text) == [Text("All done.")]
    assert bench.seen(Tokens)[-1] == Tokens(2000, 400, 100)
    assert replay.prompt(engine) == "Do the task."
    assert "make test" in bench.log.read_text()


def test_model_and_extra_arguments_are_passed(engine, replay, bench):
    bench.turn(
        replay(engine, success(engine), model="--odd name", engines={engine: {"args": ["--x", "a b"]}})
    )
    assert {"--model=--odd name", "--x", "a b"} <= set(replay.args(engine))


def test_prices_fill_in_only_for_a_missing_cost(engine, replay, bench):
    prices = {engine: {"input": 100, "cached_input": 10, "output": 1000}}
    turn = bench.turn(replay(engine, success(engine), prices=prices))
    assert turn.cost_usd == pytest.approx(0.5 if engine in ("claude", "opencode") else 0.304)


def test_unknown_and_misshapen_events_are_ignored(engine, replay, bench):
    events, code = success(engine)
    kinds = ["new", "assistant", "item.completed", "tool_use", "message", "text", "system"]
    noise = [{"type": kind, "message": 1, "item": [], "part": "x", "role": None} for kind in kinds]
    turn = bench.turn(replay(engine, (["warning", "{", "[1]", '{"a":' * 5000, *noise, *events], code)))
    assert (turn.outcome, turn.text) == ("finished", "All done.")


def test_quoting_a_limit_is_not_a_limit(engine, replay, bench):
    quote = "You've hit your usage limit. API Error: 429 rate limit, status 401"
    assert bench.turn(replay(engine, success(engine, quote))).outcome == "finished"
    assert not bench.seen(Limit)


def test_a_turn_that_got_past_a_limit_is_finished(engine, replay, bench):
    errors = [
        event for event in FAILURES[engine]["rate"][0] if event["type"] not in ("result", "turn.failed")
    ]
    assert bench.turn(replay(engine, ([*errors, *success(engine)[0]], 0))).outcome == "finished"
    assert replay.count(engine) == 1


def test_the_final_text_is_bounded_and_printable(engine, replay, bench):
    turn = bench.turn(replay(engine, success(engine, "x" * 100_000 + "\x1b[2J\ud800end")))
    assert turn.text.endswith("xend") and len(turn.text) < 10_000


@pytest.mark.parametrize("kind", ["rate", "outage"])
def test_a_short_limit_backs_off_and_runs_again(engine, kind, replay, bench, no_back_off):
    turn = bench.turn(replay(engine, FAILURES[engine][kind], success(engine)))
    assert (turn.outcome, replay.count(engine)) == ("finished", 2)
    assert [limit.kind for limit in bench.seen(Limit)] == [kind]


def test_a_usage_limit_waits_until_cancelled(engine, replay, bench):
    settings = replay(engine, FAILURES[engine]["usage"])
    turn = bench.turn(settings, on_event=lambda event: isinstance(event, Waiting) and bench.cancel.set())
    assert (turn.outcome, replay.count(engine)) == ("interrupted", 1)
    [waiting] = bench.seen(Waiting)
    assert waiting.why.startswith(f"usage limit on {engine}")
    assert waiting.until > time.time() + (1000 if engine == "gemini" else 86400)


@pytest.mark.parametrize("kind, remedy", [("login", "correct"), ("credit", "credit"), ("model", "--model")])
def test_what_needs_the_user_stops_at_once(engine, kind, remedy, replay, bench):
    turn = bench.turn(replay(engine, FAILURES[engine][kind]))
    assert (turn.outcome, turn.fatal, replay.count(engine)) == ("unavailable", True, 1)
    assert remedy in turn.hint and turn.detail.startswith(engine)


def test_a_full_context_is_a_failed_attempt(engine, replay, bench):
    turn = bench.turn(replay(engine, FAILURES[engine]["overflow"]))
    assert (turn.outcome, turn.fatal, replay.count(engine)) == ("failed", False, 1)


def test_exit_zero_without_an_ending_is_not_finished(engine, replay, bench):
    assert bench.turn(replay(engine, (success(engine)[0][:-1], 0))).outcome == "failed"


def test_a_cli_that_rejects_its_arguments_is_fatal(engine, replay, bench):
    turn = bench.turn(replay(engine, ([], "echo 'unknown option --x' >&2; exit 2")))
    assert (turn.outcome, turn.fatal) == ("unavailable", True)
    assert "unknown option --x" in turn.detail


def test_a_timeout(engine, replay, bench):
    turn = bench.turn(replay(engine, (success(engine)[0][:-1], "exec sleep 60"), timeout=0.2))
    assert (turn.outcome, turn.detail) == ("timeout", "The agent did not finish within 0.2s.")

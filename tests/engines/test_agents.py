"""Choosing an agent, falling back, and keeping count of spend."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitralph.config import ModelChoice, Settings
from gitralph.engines import Agents, Cost, Switched, Waiting, diagnose
from gitralph.errors import RalphError
from gitralph.process import bubblewrap_works
from tests.engines.streams import FAILURES, SUCCESS, opencode_step


def agents(confined=True, workflow=None, **settings):
    return Agents(Settings.model_validate(settings), confined=confined, steps=workflow or {})


def done(engine):
    return SUCCESS[engine]("done"), 0


def test_the_first_installed_engine_is_the_default(install):
    with pytest.raises(RalphError, match="No coding agent is installed"):
        agents()
    install("gemini")
    install("codex")
    assert agents().describe() == "codex"


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"engine": "gemini"}, "gemini is not installed"),
        ({"engines": {"claude": {"path": "/no/claude"}}}, "`/no/claude` is not an executable"),
        ({"effort": "extreme"}, "claude has no effort `extreme`"),
        ({"steps": {"review": {"effort": "extreme"}}}, "no effort"),
        ({"workflow": {"review": ModelChoice(engine="gemini")}}, "gemini is not installed"),
        ({"fallback": [{"engine": "gemini"}]}, "gemini is not installed"),
        ({"max_cost": 5, "fallback": [{"engine": "codex"}]}, "codex reports no cost"),
        ({"max_cost": 5, "agent_cmd": "true"}, "--agent-cmd reports no cost"),
        ({"engine": "opencode", "confined": False}, "opencode would run unconfined"),
    ],
)
def test_refusals_come_before_any_process(settings, message, install, tmp_path):
    for name in ("claude", "codex", "opencode"):
        install(name, f"touch {tmp_path}/started")
    with pytest.raises(RalphError, match=message) as refusal:
        agents(**settings)
    assert refusal.value.hint and not (tmp_path / "started").exists()


def test_prices_make_a_cost_cap_possible(install):
    install("codex")
    assert agents(max_cost=5, model="m", prices={"m": {"input": 1, "output": 2}}).describe() == "codex (m)"


def test_settings_for_a_step_beat_the_workflow_which_beats_the_rest(install):
    install("claude")
    install("gemini")
    workflow = {"a": ModelChoice(model="haiku"), "b": ModelChoice(model="haiku", effort="low")}
    steps = {"b": {"model": "sonnet"}, "c": {"engine": "gemini"}}
    chosen = agents(model="opus", effort="max", workflow=workflow, steps=steps, fallback=[{"model": "f"}])
    assert chosen.describe() == (
        "claude (opus, max effort); a: claude (haiku, max effort); b: claude (sonnet, low effort); "
        "c: gemini; falls back to claude (f, max effort)"
    )


def test_a_turn_runs_with_its_steps_choice(replay, bench):
    settings = replay("claude", done("claude"), model="opus", steps={"review": {"effort": "high"}})
    bench.turn(settings, step="review", choice=ModelChoice(model="haiku", effort="low"))
    assert {"--model=haiku", "--effort=high"} <= set(replay.args("claude"))


def test_the_banner_lines(install, monkeypatch):
    install("opencode")
    assert agents().confinement() == "bubblewrap confines the agent and the gates"
    assert agents(sandbox=False).confinement().startswith("off (--no-sandbox)")
    assert "agent command is not confined" in agents(confined=False, agent_cmd="true").confinement()
    assert agents().billing_warning() is None
    monkeypatch.setenv("ANTHROPIC_API_KEY", "x")
    assert agents().billing_warning().startswith("ANTHROPIC_API_KEY is set: opencode can bill")
    assert agents(agent_cmd="true").billing_warning() is None


def test_a_usage_limit_falls_back_and_later_turns_remember(replay, bench):
    replay("codex", done("codex"), done("codex"))
    chosen = agents(
        **replay("claude", FAILURES["claude"]["usage"], model="opus", fallback=[{"engine": "codex"}])
    )
    turns = [bench.turn(chosen), bench.turn(chosen)]
    assert [(turn.outcome, turn.engine, turn.cost_usd) for turn in turns] == [("finished", "codex", None)] * 2
    assert (replay.count("claude"), bench.seen(Switched)) == (1, [Switched("codex")] * 2)
    assert not bench.seen(Waiting) and "--model=opus" not in replay.args("codex")


def test_every_worker_holds_once_one_is_limited(replay, bench):
    chosen = agents(**replay("claude", FAILURES["claude"]["usage"]))
    waiting = threading.Semaphore(0)
    with ThreadPoolExecutor() as pool:
        turns = []
        for _ in range(3):
            turns.append(
                pool.submit(bench.turn, chosen, on_event=lambda e: type(e) is Waiting and waiting.release())
            )
            waiting.acquire(timeout=30)
        bench.cancel.set()
    assert [turn.result().outcome for turn in turns] == ["interrupted"] * 3
    assert (replay.count("claude"), len(bench.seen(Waiting))) == (1, 3)


def test_the_turn_goes_on_after_a_reset(replay, bench, no_back_off):
    (rejected, *rest), code = FAILURES["claude"]["usage"]
    over = {**rejected, "rate_limit_info": {"status": "rejected", "resetsAt": 1}}
    assert bench.turn(replay("claude", *[([over, *rest], code)] * 3, done("claude"))).outcome == "finished"


def test_an_outage_outlasts_the_back_off_and_its_spend_is_kept(replay, bench, no_back_off):
    error, code = FAILURES["opencode"]["outage"]
    turn = bench.turn(replay("opencode", *[([opencode_step("tool-calls"), *error], code)] * 3))
    assert (turn.outcome, turn.fatal, replay.count("opencode")) == ("unavailable", False, 3)
    assert (turn.cost_usd, turn.input_tokens) == (0.75, 3000)
    assert bench.seen(Cost) == [Cost(0.25), Cost(0.5), Cost(0.75)]


def test_a_turn_ends_when_its_budget_is_spent(replay, bench):
    turn = bench.turn(
        replay("opencode", ([opencode_step("tool-calls")] * 2, "exec sleep 600")), budget_usd=0.4
    )
    assert (turn.outcome, turn.cost_usd) == ("over budget", 0.5)
    assert "cost limit" in turn.detail


def test_an_interrupted_turn_keeps_its_spend(replay, bench):
    settings = replay("opencode", ([opencode_step("tool-calls")], "exec sleep 600"))
    turn = bench.turn(settings, on_event=lambda _: bench.cancel.set())
    assert (turn.outcome, turn.cost_usd) == ("interrupted", 0.25)


@pytest.mark.skipif(not bubblewrap_works(), reason="needs bubblewrap")
def test_an_engine_gets_its_state_and_its_cloud_login_but_not_its_settings(replay, bench, home, monkeypatch):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{}")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "for-bedrock")
    probe = 'echo "$AWS_SECRET_ACCESS_KEY" >> ~/.claude/seen; echo x > ~/.claude/settings.json'
    settings = replay("claude", *[(done("claude")[0], probe)] * 2, sandbox=True)
    bench.turn(settings)
    bench.turn(settings, env={**os.environ, "CLAUDE_CODE_USE_BEDROCK": "1"})
    assert (home / ".claude/seen").read_text() == "\nfor-bedrock\n"
    assert (home / ".claude/settings.json").read_text() == "{}"


def test_diagnose(install):
    install("claude", '[ "$1" = --version ] && echo "2.1.0 (Claude Code)"')
    install("codex", "echo codex-cli 0.9.1")
    install("gemini", "echo 'node: not found'; exit 127")
    claude, codex, opencode, gemini = diagnose(Settings())
    assert (claude.version, claude.logged_in, codex.version, codex.logged_in) == (
        "2.1.0",
        False,
        "0.9.1",
        True,
    )
    assert opencode.path is None and "npm install" in opencode.hint
    assert gemini.version is None and "node: not found" in gemini.hint

"""The real CLIs, inside bubblewrap, against the mock model."""

import contextlib
import json
import os
import shutil
import time
from dataclasses import replace

import psutil
import pytest

from gitralph.config import Settings
from gitralph.engines import Agents, Limit, ToolUse, Waiting, diagnose, roster
from gitralph.process import bubblewrap_works
from tests.mock_model import MockModel
from tests.real_agents import ENGINES, RATE_LIMIT, real_agent

pytestmark = pytest.mark.slow
every_engine = pytest.mark.parametrize("engine", ENGINES)
DONE = {"text": "All done."}


@pytest.fixture
def serve(engine, bench, home, node_tools, monkeypatch):
    """Start the mock with a script; gives the mock, and the settings that reach it."""
    if not bubblewrap_works():
        pytest.skip("needs bubblewrap")
    bench.init_repository()
    with contextlib.ExitStack() as stack:

        def serve(script, **settings):
            model = stack.enter_context(MockModel(script))
            agent = real_agent(engine, model.url, home, node_tools)
            for name, value in agent.env.items():
                monkeypatch.setenv(name, value)
            return model, {"timeout": 120, **agent.settings, **settings}

        yield serve


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or [])]


@every_engine
def test_a_turn_edits_and_runs_commands_only_in_its_workspace(engine, serve, bench, home):
    (home / "private.txt").write_text("private-words")
    prompts = []

    def script(prompt):
        prompts.append(prompt)
        return [
            {"write": str(bench.cwd / "hello.txt"), "content": "hello\n"},
            {"shell": f"cp hello.txt copy.txt; git add -A && git commit -qm work; touch {home}/escaped"},
            DONE,
        ]

    model, settings = serve(script, effort="high")
    turn = bench.turn(settings, f"/clear the cache, as in @{home}/private.txt or @../home/private.txt. a@b.c")

    assert (turn.outcome, turn.text, turn.engine, turn.denied) == ("finished", "All done.", engine, ())
    assert (bench.cwd / "copy.txt").read_text() == "hello\n"
    assert (bench.cwd / ".git/COMMIT_EDITMSG").read_text() == "work\n"
    assert not (home / "escaped").exists()
    assert (turn.input_tokens, turn.cached_tokens, turn.output_tokens) == (3000, 600, 150)
    assert (turn.cost_usd is not None) == (engine in ("claude", "opencode"))
    assert len(bench.seen(ToolUse)) == 2
    assert len(prompts) == 1 and "/clear the cache" in prompts[0] and "a@b.c" in prompts[0].replace("\\", "")
    body = model.requests[-1]["body"]
    assert "private-words" not in json.dumps(body)
    effort = {
        "claude": lambda: body["output_config"]["effort"],
        "codex": lambda: body["reasoning"]["effort"],
        "opencode": lambda: body["reasoning_effort"],
        "gemini": lambda: body["generationConfig"]["thinkingConfig"]["thinkingLevel"].lower(),
    }
    assert effort[engine]() == "high"
    assert not (bench.cwd / ".gemini").exists()


@every_engine
def test_a_rate_limit_is_waited_out(engine, serve, bench, no_back_off):
    _, settings = serve([*RATE_LIMIT[engine], DONE])
    turn = bench.turn(settings)
    assert turn.outcome == "finished"
    assert {limit.kind for limit in bench.seen(Limit)} == {"rate"}
    assert bench.seen(Waiting)


@every_engine
def test_a_usage_limit_waits_for_its_reset(engine, serve, bench, monkeypatch):
    _, settings = serve([{"error": "usage_limit", "reset_in": 7200}])
    if engine == "claude":  # only a subscription has usage limits
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", os.environ.pop("ANTHROPIC_API_KEY"))
    turn = bench.turn(settings, on_event=lambda event: isinstance(event, Waiting) and bench.cancel.set())
    assert turn.outcome == "interrupted"
    assert bench.seen(Limit)[-1].kind == "usage"
    expected = 7200 if engine in ("claude", "codex") else 1800
    assert bench.seen(Waiting)[0].until - time.time() == pytest.approx(expected, abs=180)


@every_engine
def test_a_hang_times_out_and_leaves_no_orphan(engine, serve, bench):
    marker = f"sleep 900.{os.getpid()}"
    orphan = {"shell": f"nohup {marker} >/dev/null 2>&1 & touch started"}
    _, settings = serve([orphan, {"sleep": 900, **DONE}], timeout=10 if engine in ("claude", "codex") else 25)
    turn = bench.turn(settings)
    assert turn.outcome == "timeout"
    assert (bench.cwd / "started").exists()
    assert not running(marker)
    assert (turn.cost_usd is not None) == (engine in ("claude", "opencode"))


@every_engine
def test_a_read_only_turn_reads_history_and_writes_its_result(engine, serve, bench):
    result = bench.cwd / ".ralph-io/result.json"
    _, settings = serve(
        [
            {"shell": "git log --format=%s > .ralph-io/log.txt; touch stray.txt"},
            {"write": str(result), "content": "{}\n"},
            DONE,
        ]
    )
    assert bench.turn(settings, read_only=True).outcome == "finished"
    assert result.read_text() == "{}\n"
    assert (bench.cwd / ".ralph-io/log.txt").read_text() == "first-commit\n"
    assert not (bench.cwd / "stray.txt").exists()


@pytest.mark.parametrize("engine", ["claude", "opencode"])
def test_without_a_sandbox_a_read_only_turn_may_edit_only_its_result(engine, serve, bench):
    result, stray = bench.cwd / ".ralph-io/result.json", bench.cwd / "stray.txt"
    writes = [{"write": str(path), "content": "{}\n"} for path in (stray, result)]
    _, settings = serve([*writes, DONE], sandbox=False)
    turn = bench.turn(settings, read_only=True)
    assert (turn.outcome, turn.denied) == ("finished", (str(stray),))
    assert result.exists() and not stray.exists()


@pytest.mark.parametrize("engine", ["claude", "codex"])
def test_the_engines_own_sandbox_confines_its_commands(engine, serve, bench, monkeypatch):
    if engine == "claude" and not shutil.which("socat"):
        pytest.skip("claude's sandbox needs socat on Linux")
    _, settings = serve([{"shell": "touch inside; test -w /var/tmp || touch confined"}, DONE])
    monkeypatch.setitem(roster.ENGINES, engine, replace(roster.ENGINES[engine], has_own_sandbox=lambda: True))
    agents = Agents(Settings.model_validate(settings), confined=False)
    assert bench.turn(agents).outcome == "finished"
    assert (bench.cwd / "inside").exists() and (bench.cwd / "confined").exists()


@every_engine
@pytest.mark.parametrize("error, remedy", [("auth", "correct"), ("model", "--model")])
def test_a_bad_login_or_model_stops_at_once(engine, serve, bench, error, remedy):
    model, settings = serve([{"error": error}])
    turn = bench.turn(settings)
    assert (turn.outcome, turn.fatal) == ("unavailable", True)
    assert remedy in turn.hint and "runs by itself" not in turn.hint
    assert len(model.requests) <= 6


@every_engine
def test_diagnose_reads_the_version_and_the_login(engine, serve, monkeypatch):
    _, settings = serve([DONE])
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    [health] = [health for health in diagnose(Settings.model_validate(settings)) if health.path]
    assert health.name == engine and health.version[0].isdigit()
    assert health.logged_in is (False if engine in ("claude", "codex") else None)

"""The real agent CLIs, sandboxed, take a PRD to its squash against a mock model on loopback."""

import re
from collections import Counter

import pytest

from tests.mock_model import MockModel
from tests.real_agents import ENGINES, RATE_LIMIT, real_agent

DONE = {"text": "Done."}


def task_of(prompt):
    return re.findall(r"## Your task \((\d+)\)", prompt)[-1]


def work(task):
    script = (
        f"echo 'echo done' > feature{task}.sh; echo 'grep -q done feature{task}.sh' > tests/test_{task}.sh"
    )
    return [{"shell": script}, DONE]


def start(app, engine, model, home, node_tools, *flags, code=0):
    agent = real_agent(engine, model.url, home, node_tools)
    app.write({".gitralph/config.toml": agent.config})
    return app.ralph("start", "--test-cmd", "sh check.sh", *flags, env=agent.env, code=code)


def test_claude_finishes_a_prd_and_its_spend_outlives_a_revert(app, home, node_tools):
    with MockModel(lambda prompt: work(task_of(prompt))) as model:
        output = start(app, "claude", model, home, node_tools, "--max-cost", 0.001, code=1)
        assert "ANTHROPIC_API_KEY is set" in output and "cost limit" in output
        spent = app.json("status")["cost_usd"]
        app.ralph("revert", 0)
        requests = len(model.requests)
        start(app, "claude", model, home, node_tools, code=1)
        assert (len(model.requests), app.json("status")["cost_usd"]) == (requests, spent)
        start(app, "claude", model, home, node_tools, "--max-cost", 5)
    assert app.trailers("Ralph-Proof") == ["proved"] * 3
    assert app.json("status")["cost_usd"] > spent > 0
    assert app.read("feature3.sh") == "echo done\n"


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_a_rate_limit_is_no_attempt_and_a_hang_is_one(app, home, node_tools, engine):
    app.commit({"PRD.md": "- [ ] Add one\n- [ ] Add two\n"})
    turns = Counter()

    def script(prompt):
        turns[task := task_of(prompt)] += 1
        if task == "1":
            return [*RATE_LIMIT[engine], *work(task)]
        return [{"sleep": 600, **DONE}] if turns[task] == 1 else work(task)

    with MockModel(script) as model:
        output = start(
            app,
            engine,
            model,
            home,
            node_tools,
            "--timeout",
            "15s" if engine in ("claude", "codex") else "45s",
        )
    assert "bubblewrap confines" in output and "waiting" in output
    assert [(entry["task"], entry["result"]) for entry in app.json("log")] == [
        ("1", "passed"),
        ("2", "failed"),
        ("2", "passed"),
    ]
    assert app.git("rev-list", "--count", "main") == "3"

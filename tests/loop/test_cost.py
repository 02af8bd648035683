"""`--max-cost` holds for all the turns of a run together."""

import pytest

# As claude does: it gets no further than its budget allows, and says what it spent only at the end.
SPENDS = r"""
budget=$(printf '%s\n' "$@" | sed -n 's/^--max-budget-usd=//p')
spend() {
    if awk "BEGIN { exit !($1 > ${budget:-1000}) }"; then
        echo '{"type": "result", "is_error": true, "total_cost_usd": '"$budget"'}'; exit
    fi
    echo '{"type": "result", "total_cost_usd": '"$1"'}'
}
"""


@pytest.fixture
def start(app, agent):
    app.commit({".gitralph/config.toml": agent.as_engine("claude")})

    def start(script, *flags, code=0):
        agent.does(SPENDS + script)
        return app.ralph("start", "--claude", "--test-cmd", "sh check.sh", *flags, code=code)

    return start


def test_workers_that_all_run_away_stay_within_it_together(app, start):
    assert "cost limit of $6.00" in start("spend 50", "--jobs", 3, "--independent", "--max-cost", 6, code=1)
    assert app.json("status")["cost_usd"] == 6
    assert "failed" not in app.trailers("Ralph-Result")


def test_a_turn_that_outgrows_its_share_goes_on_with_what_is_left(app, agent, start):
    script = """
        test "$RALPH_TASK" = 1 || { spend 0.5; work; exit; }
        if test -e half.sh; then spend 3.5; else touch half.sh; spend 50; fi; work
    """
    start(script, "--jobs", 3, "--independent", "--max-cost", 9, "--max-attempts", 1)
    assert sorted(agent.tasks) == ["1", "1", "2", "3"]
    assert app.json("status")["cost_usd"] == 7.5


def test_no_share_is_held_back_for_tasks_that_cannot_start_yet(app, start):
    start('test "$RALPH_TASK" = 1 && spend 4 || spend 0.5; work', "--jobs", 8, "--max-cost", 6)
    assert app.trailers("Ralph-Result") == ["passed"] * 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_referee_is_bound_by_it_too(app, start, jobs):
    script = """
        test "$RALPH_STEP" != referee || spend 50
        spend 0.25; echo colour > "new$RALPH_TASK.sh"; result '{"reason": "Only an eye can see it."}'
    """
    assert "cost limit of $3.00" in start(script, "--jobs", jobs, "--independent", "--max-cost", 3, code=1)
    assert 3 <= app.json("status")["cost_usd"] <= (3 if jobs == 1 else 4)


def test_a_persons_commit_waits_for_a_referee_that_cannot_be_paid(app, agent, start):
    start("spend 50", "--max-cost", 1, code=1)
    app.git(
        "-C", app.ralph("path").strip(), "commit", "--allow-empty", "-m", "One\n\nIt was so.\n\nRalph-Task: 1"
    )
    assert "--max-cost DOLLARS" in start("exit 1", code=1)
    assert len(agent.calls) == 1
    start(
        """spend 1; result '{"verdict": "ACCEPT"}'; test "$RALPH_STEP" = referee || work""", "--max-cost", 9
    )
    assert agent.tasks == ["1", "1", "2", "3"]

"""The user's limits, confinement and secrets, through a whole run."""

import subprocess

import pytest

from gitralph.process import bubblewrap_works
from tests.support import Project


def test_a_turn_that_times_out_is_an_attempt_and_its_files_are_kept(app, agent):
    agent.does('if test "$RALPH_ITERATION" = 1; then echo half > half.sh; hold never; fi; work')
    app.ralph("start", *agent.flags, "--timeout", "2s")
    assert agent.calls[:2] == ["implement 1 1", "implement 1 2"]
    assert app.read("half.sh") == "half\n"


def test_the_time_limit_ends_the_run_and_costs_no_attempt(app, agent):
    agent.does("hold never")
    assert "time limit" in app.ralph("start", *agent.flags, "--max-time", "2s", code=1)
    assert app.task_states() == ["open"] * 3
    assert "failed" not in app.trailers("Ralph-Result")


def test_failures_in_a_row_end_the_run(app, agent):
    agent.does("exit 1")
    output = app.ralph(
        "start", *agent.flags, "--independent", "--max-failures", 4, "--pause", "0.01s", code=1
    )
    assert "4 failed iterations in a row" in output
    assert agent.tasks == ["1", "1", "1", "2"]


def test_a_cost_cap_that_cannot_be_kept_and_a_missing_command_are_refused(app, agent):
    assert "cost" in app.ralph("start", *agent.flags, "--max-cost", 5, code=2)
    assert "--agent-cmd" in app.ralph("start", *agent.flags, "--agent-cmd", "no-such-agent", code=2)
    assert agent.calls == []


def test_secrets_reach_no_git_object(app, agent):
    secret = "sk-9fQ2xLw81ZkPq7Vb3Tn6"
    agent.does("""
        work; result "{\\"summary\\": \\"$MY_API_KEY\\", \\"learnings\\": [\\"$MY_API_KEY\\"]}"
        case $RALPH_ITERATION in
            1) echo "key=$MY_API_KEY" > settings.sh ;;
            2) rm settings.sh; echo 'echo "$MY_API_KEY"; exit 1' > tests/test_loud.sh ;;
            *) rm -f tests/test_loud.sh ;;
        esac
    """)
    output = app.ralph("start", *agent.flags, env={"MY_API_KEY": secret})
    assert app.trailers("Ralph-Result")[:3] == ["failed", "failed", "passed"]
    assert "MY_API_KEY in settings.sh" in output
    everything = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=app.root)
    assert secret.encode() not in everything


def test_a_pinned_command_with_a_secret_is_stored_without_it_and_still_resumes(app, agent):
    env = {"MY_API_KEY": "sk-9fQ2xLw81ZkPq7Vb3Tn6"}
    gate = f'test {env["MY_API_KEY"]} = "$MY_API_KEY" && sh check.sh'
    output = app.ralph("start", *agent.flags, "--test-cmd", gate, "--max-iterations", 2, env=env, code=1)
    output += app.ralph("start", env=env)
    assert env["MY_API_KEY"] not in output + app.git("log", "-p", "ralph/prd/state", "refs/notes/ralph")


@pytest.mark.skipif(not bubblewrap_works(), reason="bubblewrap is not usable here")
def test_agent_and_gates_cannot_touch_the_checkout_the_refs_or_the_keys(app, agent, home):
    Project(home).write({".ssh/id_ed25519": "private\n"})
    escape = f"""
        echo x > {app.root}/escaped; git -C {app.root} tag escaped; echo x > {home}/escaped
        cat {home}/.ssh/id_ed25519 >> {agent.folder}/seen; true
    """
    (agent.folder / "escape.sh").write_text(escape)
    agent.does('sh "$LOGS/escape.sh"; work; echo "sh $LOGS/escape.sh" > "tests/test_escape$RALPH_TASK.sh"')
    assert "bubblewrap confines" in app.ralph("start", *agent.flags)
    assert not (app.root / "escaped").exists() and not (home / "escaped").exists()
    assert (app.git("tag"), (agent.folder / "seen").read_text()) == ("", "")


def test_a_turn_cannot_start_a_session(app, agent):
    assert "starts no other" in app.ralph("start", *agent.flags, env={"RALPH_SESSION": "outer"}, code=2)

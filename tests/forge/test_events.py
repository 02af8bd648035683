"""The user's commands on events, and `push_after_commit`."""

import json

import pytest

from tests.forge.remotes import BRANCH, STATE, refs, run_some
from tests.support import wait_until


def test_commands_get_each_event_as_json_and_their_failure_harms_nothing(app, agent, origin, tmp_path):
    log = tmp_path / "events"
    commands = (f'{name} = "cat >> {log}; exit 7"' for name in ("iteration", "needs_person", "finished"))
    app.write({".gitralph/config.toml": "\n".join(["[on]", *commands]), "PRD.md": "- [ ] Add $(touch x)\n"})
    agent.does("""result '{"status": "blocked", "question": "Which?"}'""")
    assert "on.iteration exited 7" in app.ralph("start", *agent.flags, code=3)
    agent.does("work")
    app.ralph("start")

    events = [json.loads(line) for line in log.read_text().splitlines()]
    assert [event["event"] for event in events] == ["iteration", "needs_person", "iteration", "finished"]
    assert "Which?" in events[1]["details"][0]
    assert (events[2]["title"], events[2]["proof"], events[3]["exit_code"]) == ("Add $(touch x)", "proved", 0)
    assert not (app.root / "x").exists()


@pytest.mark.slow
def test_push_after_commit_pushes_during_the_run_and_at_its_end(app, agent, origin):
    app.write({".gitralph/config.toml": "push_after_commit = true\n"})
    agent.does('test "$RALPH_TASK" != 2 || hold two; work')
    run = app.spawn("start", *agent.flags, "--finish", "keep")
    try:
        wait_until(lambda: refs(origin, BRANCH))
        assert origin.trailers("Ralph-Task") == ["1"]
    finally:
        agent.release("two")
        output = run.communicate()[0]
    assert run.returncode == 0, output
    assert refs(origin, STATE, BRANCH) == refs(app, STATE, BRANCH)


@pytest.mark.slow
def test_a_push_that_fails_is_only_a_notice(app, agent, origin):
    origin.write({"hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
    app.write({".gitralph/config.toml": "push_after_commit = true\n"})
    assert "Not pushed" in run_some(app, *agent.flags)
    assert app.task_states() == ["done", "open", "open"]

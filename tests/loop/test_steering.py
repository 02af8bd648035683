"""Steering a session between runs and during one."""

from functools import partial

import pytest

from gitralph.process import bubblewrap_works
from tests.agent import PRD
from tests.support import Project, ended, wait_until


def test_a_stuck_task_holds_back_later_ones_until_it_is_skipped(app, agent):
    agent.does('if test "$RALPH_TASK" = 2; then echo oops; exit 7; fi; work')
    output = app.ralph("start", *agent.flags, code=1)
    assert "git ralph skip 2" in output and "oops" in output
    assert app.task_states() == ["done", "stuck", "open"]
    assert "still open" in app.ralph("merge", code=1)
    app.ralph("start", "--max-attempts", 1, code=1)
    app.ralph("skip", "two")
    app.ralph("start")
    assert agent.tasks == ["1", "2", "2", "2", "2", "3"]
    assert app.read("PRD.md").count("[x]") == 2
    assert "Skipped:\n- Add two" in app.git("log", "-1", "--format=%B")


def test_a_question_in_prose_is_no_success_and_is_shown_at_the_end(app, agent):
    agent.does("""result '{"summary": "Which database?"}'""")
    app.ralph("start", *agent.flags, "--max-attempts", 1, code=1)
    assert "The agent said: Which database?" in app.ralph("status")


def test_a_question_is_shown_and_its_answer_reaches_the_task(app, agent):
    agent.does("""
        if test "$RALPH_ITERATION" = 1; then result '{"status": "blocked", "question": "Which port?"}'; else work; fi
    """)
    assert "Which port?" in app.ralph("start", *agent.flags, code=3)
    assert app.json("status")["waiting_for"] == "answer"
    app.ralph("say", "Use 8080")
    app.ralph("start")
    assert "Which port?" in agent.prompt(2) and "Use 8080" in agent.prompt(2)
    assert "Use 8080" not in agent.prompt(3)


def test_a_manual_task_lets_later_ones_go_on_and_is_done_when_the_user_ticks_it(app, agent):
    agent.does(
        """test "$RALPH_TASK" = 1 && result '{"status": "manual", "reason": "Needs an account."}' || work"""
    )
    assert "Needs an account." in app.ralph("start", *agent.flags, code=3)
    assert app.task_states() == ["manual", "done", "done"]
    app.ralph("merge", code=3)
    app.write({"PRD.md": PRD.replace("[ ] Add one", "[x] Add one")})
    app.ralph("merge")
    assert "Ticked by hand:\n- Add one" in app.git("log", "-1", "--format=%B")
    assert agent.tasks == ["1", "2", "3"]
    assert (app.read("PRD.md"), app.git("status", "--porcelain")) == (PRD.replace("[ ]", "[x]"), "")


@pytest.mark.parametrize("result", ["{", "[]", '{"status": "finished"}', '{"findings": [1]}'])
def test_a_malformed_result_is_a_failed_attempt_with_feedback(app, agent, result):
    agent.does(f"work; result '{result}'")
    assert "result.json cannot be used" in app.ralph("start", *agent.flags, "--max-attempts", 1, code=1)


def test_changes_to_the_file_and_to_the_session_are_both_kept(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 2, code=1)
    app.ralph("add", "Add five")
    app.write({"PRD.md": PRD.replace("- [ ] Add one", "- [ ] Add zero\n- [ ] Add one") + "- [ ] Add four\n"})
    app.ralph("start", "--max-iterations", 9)
    assert [entry["title"] for entry in app.json("log")][:4] == [
        "Add one",
        "Add two",
        "Add zero",
        "Add three",
    ]
    assert len(agent.calls) == app.read("PRD.md").count("[x]") == 6


def test_edit_ticks_reopens_and_keeps_a_broken_edit(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 2, code=1)
    editor = "perl -pi -e 's/\\[x\\] Add one/[ ] Add one/; s/\\[ \\] Add three/[x] Add three/'"
    app.ralph("edit", env={"GIT_EDITOR": editor})
    assert app.task_states() == ["open", "done", "done"]
    app.ralph("revert", 0)
    assert app.task_states() == ["open", "open", "done"]
    app.ralph("reopen", 3)
    assert "Your text is in" in app.ralph("edit", env={"GIT_EDITOR": "echo words >"}, code=2)
    assert app.task_states() == ["open"] * 3


def test_steering_while_an_agent_works(app, agent):
    agent.does('if test "$RALPH_ITERATION" = 2; then hold two; fi; work')
    runner = app.spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("two"))
    assert "already running" in app.ralph("start", code=2)
    assert app.json("status")["state"] == "running"
    app.ralph("add", "Add four")
    app.ralph("skip", 3)
    app.ralph("say", "Mind the gap")
    Project(app.ralph("path").strip()).commit({"mine.txt": "mine\n"})
    agent.release("two")
    ended(runner)
    assert agent.tasks == ["1", "2", "4"]
    assert "Mind the gap" in agent.prompt(3)
    assert "mine.txt" not in app.git("show", "--stat", "ralph/prd/iterations/2")
    assert app.read("mine.txt") == "mine\n"


def test_a_task_that_is_edited_during_its_turn_is_not_done_by_that_turn(app, agent):
    agent.does('if test "$RALPH_ITERATION" = 1; then hold one; fi; work')
    runner = app.spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("one"))
    app.ralph("edit", env={"GIT_EDITOR": "perl -pi -e 's/Add one/Add one\\n  As a PDF./'"})
    agent.release("one")
    ended(runner)
    assert agent.tasks == ["1", "1", "2", "3"]
    assert "As a PDF." in agent.prompt(2)


@pytest.mark.parametrize("confined", [True, False])
def test_a_saved_task_file_is_taken_in_but_an_unconfined_agent_cannot_drop_a_task(app, agent, confined):
    if confined and not bubblewrap_works():
        pytest.skip("bubblewrap is not usable here")
    agent.does('case $RALPH_ITERATION in 1|2) hold "$RALPH_ITERATION"; esac; work')
    runner = app.spawn("start", *agent.flags, "--sandbox" if confined else "--no-sandbox")
    for number, text in (("1", PRD + "- [ ] Add four\n"), ("2", PRD.replace("three", "four"))):
        wait_until(partial(agent.is_at, number))
        app.write({"PRD.md": text})
        agent.release(number)
    ended(runner)
    assert agent.tasks == (["1", "2", "4"] if confined else ["1", "2", "3", "4"])


def test_a_commit_to_the_task_file_on_the_branch_is_taken_in_but_not_a_claimed_tick(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    branch = Project(app.ralph("path").strip())
    edited = PRD.replace("[ ] Add two", "[x] Add two") + "- [ ] Add four\n"
    branch.commit({"PRD.md": edited})
    branch.commit({"PRD.md": edited.replace("[ ] Add three", "[x] Add three")}, "Three\n\nRalph-Task: 3")
    app.ralph("start", "--max-iterations", 9)
    assert agent.tasks == ["1", "3", "4"]
    assert app.read("PRD.md") == PRD.replace("[ ]", "[x]") + "- [x] Add four\n"


def test_a_revert_during_a_turn_redoes_what_it_took_back(app, agent):
    agent.does('if test "$RALPH_ITERATION" = 2; then hold two; fi; work')
    runner = app.spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("two"))
    app.ralph("revert", 0)
    agent.release("two")
    ended(runner)
    assert [entry["task"] for entry in app.json("log") if entry["result"] == "passed"] == ["1", "2", "3"]


def test_detach_stop_cancel_switch_and_clean(app, agent):
    agent.does('hold "$RALPH_ITERATION"; work')
    assert app.json("start", *agent.flags, "--detach")["state"] == "running"
    app.ralph("stop")
    agent.release("1")
    wait_until(lambda: app.json("status")["state"] == "stopped")
    assert app.task_states() == ["done", "open", "open"]

    app.ralph("start", *agent.flags, "--name", "other", "--max-iterations", 1, code=1)
    app.ralph("switch", "prd")
    worktree = Project(app.ralph("path").strip())
    assert "is open" in app.ralph("clean", "--name", "prd", code=2)
    app.ralph("start", "--detach")
    app.ralph("cancel")
    assert [(s["name"], s["state"]) for s in app.json("list")] == [("other", "stopped"), ("prd", "cancelled")]
    app.ralph("clean")
    assert not worktree.root.exists() and app.git("rev-parse", "ralph/prd")
    app.ralph("clean", "--refs")
    assert app.git("for-each-ref", "refs/ralph/prd", "refs/heads/ralph/prd") == ""
    assert app.json("status")["name"] == "other"


def test_a_refusal_reaches_the_caller_of_detach(app, agent):
    app.commit({"app.sh": None})
    assert "FAILED" in app.ralph("start", *agent.flags, "--detach", code=2)


def test_a_cancelled_run_does_not_offer_to_go_on(app, agent):
    agent.does("hold never")
    run = app.spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("never"))
    app.ralph("cancel")
    assert ended(run, 130).endswith("Session prd was cancelled.\n")


def test_a_message_is_no_answer_to_a_task_that_was_skipped(app, agent):
    agent.does("""result '{"status": "blocked", "question": "Which?"}'""")
    app.ralph("start", *agent.flags, code=3)
    app.ralph("skip", 1)
    assert "The next turn gets your message" in app.ralph("say", "be brief")
    agent.does("work")
    assert "2 tasks done: 2 proved. 1 skipped." in app.ralph("start")

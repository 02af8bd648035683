"""What the installed hooks do."""

import subprocess

import pytest

from tests.forge.remotes import BRANCH, STATE, refs, run_some, task_files, worktree_of
from tests.support import wait_until

ACCEPT_THE_OFFER = "perl -pi -e 's/^#Ralph/Ralph/; s/^/Do it by hand/ if $. == 1'"


@pytest.fixture
def worktree(app, agent, origin):
    """The session's worktree, after one iteration, with the hooks installed."""
    app.ralph("hooks", "install")
    run_some(app, *agent.flags)
    return worktree_of(app)


def git_says(project, *args):
    done = subprocess.run(["git", *args], cwd=project.root, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_a_commit_that_takes_the_offered_trailer_drives_the_loop(app, agent, worktree, monkeypatch):
    app.write({".gitralph/config.toml": "drive = true\nfinish = 'keep'\n"})
    monkeypatch.setenv("GIT_EDITOR", ACCEPT_THE_OFFER)
    worktree.write(task_files(2))
    worktree.git("add", ".")
    worktree.git("commit", "-q", "--author", "Someone Else <else@example.com>")
    wait_until(lambda: "Finished on" in app.read(".git/ralph/prd.log"))
    wait_until(lambda: app.json("status")["state"] == "finished")
    assert agent.tasks == ["1", "3"] and app.task_states() == ["done"] * 3
    assert app.git("log", "-2", "--format=%an", BRANCH).split("\n") == ["Test", "Someone Else"]
    assert app.git("log", "--format=%s", STATE).count("Resume the run") == 1


@pytest.mark.slow
def test_the_trailer_is_never_imposed_and_a_claim_is_checked(app, agent, worktree, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    assert "empty commit message" in git_says(worktree, "commit", "--allow-empty")[1]
    worktree.write({"tests/test_2.sh": "false\n"})
    worktree.git("add", ".")
    assert "--trailer 'Ralph-Task: 2'" in git_says(worktree, "commit", "-m", "Broken")[1]
    assert app.trailers("Ralph-Task") == ["1"]

    said = git_says(worktree, "commit", "--amend", "--no-edit", "--trailer", "Ralph-Task: 2")[1]
    assert "`git ralph start` checks this commit" in said
    assert not (app.root / ".git/ralph/prd.log").exists()
    app.ralph("merge", code=1)
    assert app.task_states() == ["done", "open", "open"]


@pytest.mark.slow
def test_a_commit_during_a_run_starts_no_second_runner(app, agent, worktree):
    app.write({".gitralph/config.toml": "drive = true\n"})
    agent.does("hold two; work")
    run = app.spawn("start")
    try:
        wait_until(lambda: agent.is_at("two"))
        worktree.commit({"note.txt": "x"})
    finally:
        agent.release("two")
        output = run.communicate()[0]
    assert run.returncode == 1 and agent.tasks == ["1", "2"], output
    assert "error" not in app.read(".git/ralph/prd.log")


@pytest.mark.slow
def test_plain_log_shows_notes_and_they_follow_amend_and_rebase(app, worktree):
    worktree.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01T00:00:00")
    assert app.git("log", BRANCH).count("Iteration 1, task 1: passed") == 1
    app.commit({"later.txt": "x"})
    worktree.git("rebase", "-q", "main")
    assert app.git("log", BRANCH).count("Iteration 1, task 1: passed") == 1


def test_a_push_takes_the_state_along_and_pulling_the_squash_closes_the_session(app, worktree, origin):
    app.git("push", "-q", "--dry-run", "origin", "ralph/prd")
    assert not refs(origin, "refs/ralph", BRANCH)
    app.git("push", "-q", "origin", "ralph/prd")
    assert refs(origin, "refs/ralph", BRANCH) == refs(app, "refs/ralph", BRANCH)

    other = origin.clone("other")
    other.commit({"other.txt": "x"}, "Only claims it\n\nRalph-Session: prd")
    other.git("push", "-q")
    app.git("pull", "-q")
    assert app.json("status")["state"] == "stopped"

    other.git("merge", "--squash", "origin/ralph/prd")
    other.git("commit", "-qm", "A message that names nothing")
    other.commit({"feature1.sh": "echo done, and changed since\n"})
    other.git("push", "-q")
    assert "closed session prd" in git_says(app, "pull")[1]
    assert app.json("status")["state"] == "merged" and "- [x] Add one" in app.read("PRD.md")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
def test_a_rebasing_pull_of_a_delivered_session_closes_it_cleanly(app, worktree, origin, how):
    app.ralph("pr")
    other = origin.clone("other")
    other.git("merge", "--no-commit", how, "origin/ralph/prd")
    other.git("commit", "-qm", "Merged")
    other.git("push", "-q")
    app.commit({"mine.txt": "x"})
    app.git("pull", "-q", "--rebase")
    assert app.json("status")["state"] == "merged" and not app.git("status", "--porcelain")


@pytest.mark.slow
def test_a_diverged_state_stops_a_plain_push(app, worktree, origin):
    app.git("push", "-q", "origin", "ralph/prd")
    other = origin.clone("other")
    other.ralph("fetch")
    other.ralph("say", "theirs")
    other.ralph("push")
    run_some(app)
    before = refs(origin)
    code, said = git_says(app, "push", "origin", "ralph/prd")
    assert code and "diverged" in said and refs(origin) == before

"""A clone whose remote is a fork."""

import pytest

from tests.forge.github import HOST
from tests.forge.remotes import BRANCH, Origin, refs, run_some

PARENT = "big/app"


@pytest.fixture(autouse=True)
def forked(app, github):
    github.parent = PARENT
    app.commit({"PRD.md": "- [ ] Add one\n- [ ] Add two\n"})


def issue(body):
    return {"title": "Do it", "body": body, "user": {"login": "writer"}}


def test_issue_pull_request_and_review_are_those_of_the_chosen_parent(app, agent, github):
    app.ralph("config", "upstream", "true")
    github.repository = PARENT
    github.issues[7] = issue("- [ ] Add one\n  - Verify: `test -f feature1.sh`")
    start = ("start", "--issue", 7, *agent.flags, "--finish", "pr")
    assert "not known to have write access" in app.ralph(*start, code=3)
    assert f"{PARENT}/pull/1" in app.ralph(*start, "--trust")
    assert f"Closes {PARENT}#7." in github.pulls[0]["body"]

    github.comment("reader", "Not to be heard")
    github.comment(None, "Not to be heard")
    thread = github.comment("writer", "Handle the empty case.")
    assert "Added 1 task" in app.ralph("pr", "sync")
    assert github.comments[-1]["in_reply_to_id"] == thread and len(github.pulls) == 1


@pytest.mark.slow
def test_without_that_choice_it_stays_in_the_fork(app, agent, github):
    app.git("config", "remote.origin.gh-resolved", PARENT)  # as `gh repo clone` sets it, unasked
    assert "acme/app/pull/1" in run_some(app, *agent.flags, "--finish", "pr")


@pytest.mark.slow
def test_an_open_pull_request_stays_where_it_is_and_the_next_closes_no_other_issue(app, agent, github):
    github.issues[7] = issue("- [ ] Add one")
    app.ralph("start", "--issue", 7, *agent.flags, "--finish", "pr")
    app.ralph("config", "upstream", "true")
    assert "Updated pull request" in app.ralph("pr") and "Nothing to do" in app.ralph("pr", "sync")
    assert "Closes #7." in github.pulls[0]["body"]

    github.pulls[0]["state"] = "closed"
    create = github.rest

    def in_the_parent_from_now_on(method, path, query, body):
        github.repository = PARENT if method == "POST" else github.repository
        return create(method, path, query, body)

    github.rest = in_the_parent_from_now_on
    assert f"{PARENT}/pull/2" in app.ralph("pr")
    assert "Closes acme/app#7." in github.pulls[1]["body"]


@pytest.mark.slow
def test_a_merge_in_the_parent_is_seen_without_the_choice(app, agent, github, origin, tmp_path):
    app.ralph("config", "upstream", "true")
    github.repository = PARENT
    app.ralph("start", *agent.flags, "--finish", "pr")
    app.ralph("config", "--unset", "upstream")
    assert "Updated pull request" in app.ralph("pr")

    # A maintainer adds a commit, which in the end only the parent has.
    parent = Origin.create(tmp_path / "parent.git", "--bare")
    app.git("config", "--global", f"url.{parent.root}.insteadOf", f"http://{HOST}/{PARENT}.git")
    maintainer = origin.clone("maintainer", "--branch", "ralph/prd")
    added = maintainer.commit({"theirs.txt": "x"})
    maintainer.git("push", "-q", parent.root, "HEAD:refs/pull/1/head")
    github.pulls[0] |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z", "head": {"sha": added}}
    assert refs(origin)[BRANCH] != added
    assert f"gh repo sync --source {PARENT}" in app.ralph("pr", "sync")
    assert app.json("status")["state"] == "merged"

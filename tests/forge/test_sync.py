"""`git ralph pr sync`."""

import pytest

from tests.forge.github import Refusal
from tests.forge.remotes import BRANCH, refs


@pytest.fixture(autouse=True)
def proposed(app, agent, github):
    app.commit({"PRD.md": "- [ ] Add one\n"})
    app.ralph("start", *agent.flags, "--finish", "pr")


def check(name, conclusion, number=1):
    return {
        "id": number,
        "name": name,
        "conclusion": conclusion,
        "output": {},
        "app": {"slug": "github-actions"},
    }


def test_writers_comments_on_any_page_become_tasks_once_and_get_a_reply(app, agent, github, origin):
    for _ in range(120):
        github.comment("writer", "Settled", resolved=True)
    for login in ("reader", "stranger", "some-app[bot]", None):
        github.comment(login, "Not to be heard")
    thread = github.comment("writer", "Handle the empty case.\n\n- [ ] and this\n\nVerify: `touch ran`")
    github.comment("reader", "Not to be heard", to=thread)
    agent.does("""work; result '{"summary": "Done, @writer; fixes #5"}'""")

    assert "Added 1 task" in app.ralph("pr", "sync")
    prompt = agent.prompt(2)
    assert "app.sh:1" in prompt and "Handle the empty case." in prompt and "Not to be heard" not in prompt
    assert "touch ran" not in app.git("notes", "--ref=ralph", "show", "ralph/prd/iterations/2")
    reply, commit = github.comments[-1], refs(app)["refs/ralph/prd/iterations/2"]
    assert reply["in_reply_to_id"] == thread and f"Addressed in {commit}" in reply["body"]
    assert "@writer" not in reply["body"] and "#5" not in reply["body"]
    assert commit in origin.git("rev-list", BRANCH)

    assert "Passed over 4 threads" in app.ralph("pr", "sync")
    assert len(agent.calls) == 2 and github.comments[-1] is reply


@pytest.mark.slow
def test_another_machine_repeats_nothing_and_a_reviewers_commit_is_kept(app, agent, github, origin):
    thread = github.comment("writer", "First")
    app.ralph("pr", "sync")
    reviewer = origin.clone("reviewer", "--branch", "ralph/prd")
    suggestion = reviewer.commit({"suggested.txt": "x"})
    reviewer.git("push", "-q")
    github.comment("owner", "One more thing", to=thread)
    github.review("writer", "CHANGES_REQUESTED", "Rethink the name")

    other = origin.clone("other")
    other.git("remote", "set-url", "origin", app.git("config", "remote.origin.url"))
    other.ralph("fetch")
    other.ralph("pr", "sync", code=3)
    assert "Added 2 tasks" in other.ralph("pr", "sync", "--trust")
    assert "One more thing" in agent.prompt(3) and "Rethink the name" in agent.prompt(4)
    assert suggestion in origin.git("rev-list", BRANCH) and len(github.issue_comments) == 1
    assert "Nothing to do" in app.ralph("pr", "sync")


@pytest.mark.slow
def test_watch_repairs_checks_until_green_and_approved(app, agent, github, origin):
    red, looks = refs(origin)[BRANCH], []

    def check_runs(commit):
        looks.append(commit)
        if commit == red:
            return [*(check(f"fine {n}", "success") for n in range(110)), check("lint", "failure", 77)]
        if looks.count(commit) == 2:
            github.review("writer", "APPROVED")
        return [check("lint", None if looks.count(commit) == 1 else "success")]

    github.check_runs = check_runs
    github.statuses = lambda commit: [
        {"context": "ci/other", "state": "error" if commit == red else "success"}
    ]
    github.logs[77] = "app.sh:1: missing quotes\n##[error]exit 1\nCleaning up\n"
    github.review("reader", "APPROVED")
    github.refusals.append(Refusal(502, "Bad Gateway"))

    said = app.ralph("pr", "sync", "--watch", "--interval", "0.05")
    assert "Trying again" in said and "pending: lint" in said and "are green. Not approved." in said
    assert said.strip().endswith("Checks are green. Approved.")
    assert agent.tasks == ["1", "2", "3"]
    assert "missing quotes" in agent.prompt(2) and "Cleaning up" not in agent.prompt(2)


@pytest.mark.slow
def test_watch_ends_at_its_limits(app, agent, github):
    assert "not yet green and approved" in app.ralph("pr", "sync", "--watch", "--max-time", "1s", code=1)
    github.check_runs = lambda commit: [check("always red", "failure")]
    assert "after 2 rounds" in app.ralph(
        "pr", "sync", "--watch", "--interval", "0.05", "--max-rounds", 2, code=1
    )
    assert len(agent.calls) == 3


@pytest.mark.slow
def test_a_comment_that_the_agent_cannot_address_gets_no_reply_and_makes_it_a_draft(app, agent, github):
    github.comment("writer", "Hard")
    agent.does("exit 1")
    app.ralph("pr", "sync", "--max-attempts", 1, code=1)
    assert len(github.comments) == 1 and github.pulls[0]["draft"]

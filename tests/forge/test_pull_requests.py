"""Opening and updating a pull request, with the real `gh`."""

import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from gitralph.forge import markdown
from tests.forge.github import Refusal
from tests.forge.remotes import BRANCH, STATE, refs, run_some

ACTS_ON_A_FORGE = re.compile(r"@\w|#\d|/issues/\d|gh-\d|<(?!!-- git ralph)", re.IGNORECASE)
MISCHIEF = "@acme/all fixes #12, closes GH-3, resolves https://github.com/a/b/issues/4 <img src=x> &#64;me"


def test_one_pull_request_goes_from_draft_to_ready_and_its_squash_is_recognised(app, agent, github, origin):
    base = refs(app)["refs/heads/main"]
    assert "Opened draft pull request" in run_some(app, *agent.flags, "--finish", "pr")
    (pull,) = github.pulls
    assert pull["draft"] and "- [ ] Add two (open)" in pull["body"]
    pull["body"] = f"A note on top.\n{pull['body']}\nA note below."

    app.ralph("start", "--max-iterations", 5)
    assert len(github.pulls) == 1 and not pull["draft"]
    assert pull["body"].startswith("A note on top.") and pull["body"].endswith("A note below.")
    assert f"- [x] Add one ({refs(app)['refs/ralph/prd/iterations/1']}, proved)" in pull["body"]
    assert "sh check.sh: passed" in pull["body"] and "cost unknown" in pull["body"]
    assert origin.git("show", f"{BRANCH}:PRD.md").count("[x]") == 3
    assert refs(origin, STATE, BRANCH) == refs(app, STATE, BRANCH)
    assert refs(app)["refs/heads/main"] == base and not app.git("status", "--porcelain")

    github.squash_merge()
    assert "Merged on GitHub" in app.ralph("pr", "sync")
    assert app.json("status")["state"] == "merged"


@pytest.mark.slow
def test_ticks_decide_nothing_and_any_other_remote_gets_the_text(app, agent, origin):
    app.write({"tasks.md": "- [ ] Add one\n- [ ] Add two\n"})
    said = app.ralph("start", *agent.flags, "--prd", "tasks.md", "--name", "prd", "--finish", "pr")
    assert "not on GitHub" in said and "- [x] Add two" in said
    pushed = refs(origin)
    app.ralph("pr")
    assert refs(origin)[BRANCH] == pushed[BRANCH]

    app.ralph("reopen", 2)
    app.ralph("pr")
    assert origin.git("show", f"{BRANCH}:tasks.md") == "- [x] Add one\n- [ ] Add two"
    assert app.task_states() == ["done", "open"]

    app.ralph("merge", "--partial")
    assert app.git("status", "--porcelain") == "?? tasks.md"
    assert app.read("tasks.md") == "- [x] Add one\n- [ ] Add two\n"


@pytest.mark.slow
def test_flags_come_first_and_agent_text_does_nothing(app, agent, github):
    app.commit({"PRD.md": "- [ ] Add one for @someone, fixes #9\n"})
    agent.does(f"work; rm tests/test_app.sh; result '{json.dumps({'reason': MISCHIEF})}'")
    assert "Flagged changes" in app.ralph("start", *agent.flags, "--finish", "pr")
    (pull,) = github.pulls
    assert re.findall(r"(?m)^## (\w+)", pull["body"]) == ["Flagged", "Tasks", "Gates"]
    assert "tests/test\\_app.sh" in pull["body"] and "acme/all" in pull["body"]
    assert not ACTS_ON_A_FORGE.search(pull["title"] + pull["body"])
    commits = app.git("log", "--format=%B", f"main..{BRANCH}")
    assert "someone" in commits and not re.search(r"@\w|fixes #|closes GH|resolves http", commits)


@pytest.mark.slow
def test_a_long_list_fits_and_a_repository_without_drafts_still_gets_it(app, agent, github):
    app.commit({"PRD.md": "".join(f"- [ ] Add thing {n} {'ü' * 150}\n" for n in range(600))})
    github.has_drafts = False
    run_some(app, *agent.flags, "--finish", "pr")
    (pull,) = github.pulls
    assert 60_000 < len(pull["body"].encode()) <= 65_536
    assert re.search(r"and \d+ more\n\n## Gates and cost", pull["body"])


@pytest.mark.slow
def test_errors_name_their_cause_and_lose_nothing(app, agent, github):
    app.git("switch", "-qc", "unpushed")
    run_some(app, *agent.flags)
    assert "no pull request" in app.ralph("pr", "sync", code=2)
    assert "Bad credentials" in app.ralph("pr", code=2, env={"GH_TOKEN": "another-made-up-token"})
    assert "no login" in app.ralph("pr", env={"GH_TOKEN": ""})
    github.refusals.append(Refusal(403, "API rate limit exceeded"))
    assert "Try again later" in app.ralph("pr", code=2)
    assert "base is invalid" in app.ralph("pr", code=2)
    app.git("push", "-q", "origin", "unpushed")
    assert "Opened draft" in app.ralph("pr")

    github.pulls[0]["state"] = "closed"
    assert "was closed" in app.ralph("pr", "sync", code=3)


@pytest.mark.slow
def test_work_after_the_merge_gets_a_new_pull_request(app, agent, github):
    run_some(app, *agent.flags, "--finish", "pr")
    github.squash_merge()
    app.ralph("start", "--max-iterations", 5)
    assert [pull["state"] for pull in github.pulls] == ["closed", "open"]


@pytest.mark.slow
def test_without_hooks_or_a_forge_a_pulled_squash_closes_the_session_at_the_next_start(app, agent, origin):
    app.ralph("start", *agent.flags, "--finish", "pr")
    app.git("merge", "--squash", "ralph/prd")
    app.git("commit", "-qm", "Squashed")
    assert "Merged into main" in app.ralph("start")


def test_finish_pr_without_a_remote_is_refused_before_any_agent_runs(app, agent):
    assert "no remote named 'origin'" in app.ralph("start", *agent.flags, "--finish", "pr", code=2)
    assert not agent.calls and not refs(app, "refs/ralph")


@pytest.mark.parametrize(
    "text", [*MISCHIEF.split(", "), "a\n\n@b", "**fixes** o/r#1", "<!-- git ralph: end -->"]
)
def test_inert_text_is_one_line_that_links_nothing(text):
    shown = markdown.inert(text)
    assert not ACTS_ON_A_FORGE.search(shown) and not set("<\n") & set(shown)


def test_balanced_code_spans_stay_code():
    assert markdown.inert("Use `a_b<T>`, ``a`b`` and ` *") == r"Use `a_b<T>`, ``a`b`` and \` \*"


def test_whatever_surrounds_a_code_span_does_nothing():
    pieces = ["`", "`", "`", "``", "`" * 81, " ", "\\", "*", "$", "&lt;", "<b>", "[a](b)", "@a", "#1"]
    pieces += ["http://a.b", "www.a.b", "<!-- git ralph: end -->"]
    parser, chance = MarkdownIt("commonmark"), random.Random(0)
    for _ in range(1000):
        shown = markdown.inert("".join(chance.choices(pieces, k=8)), 1000)
        # A body puts several on one line.
        tokens = parser.parseInline(f"{shown}: {shown}")[0].children
        assert {token.type for token in tokens} <= {"text", "code_inline"}, shown
        assert not re.search(r"@a|#1|<!--", shown)
        assert not any(re.search(r"://|www\.", t.content) for t in tokens if t.type == "text"), shown
        assert all(len(token.markup) <= 3 for token in tokens if token.type == "code_inline")


def issue(body, login="writer"):
    return {"title": "Do little things", "body": body, "user": {"login": login}}


@pytest.mark.slow
def test_an_issues_checklist_is_the_task_list(app, agent, github):
    github.issues[7] = issue(
        "Please:\r\n\r\n- [x] Done already\r\n- [ ] Add one\r\n<!--\r\n- [ ] Hidden\r\n-->"
    )
    app.ralph("start", "--issue", 7, *agent.flags, "--finish", "pr")
    assert [task["title"] for task in app.json("status")["tasks"]] == ["Done already", "Add one"]
    (pull,) = github.pulls
    assert pull["title"] == "feat: do little things" and "Closes #7." in pull["body"]
    assert not app.git("status", "--porcelain")

    github.issues[7]["body"] += "\n- [ ] Slipped in later"
    app.ralph("start", "--issue", 7)
    assert len(agent.calls) == 1


def test_an_issue_whose_only_open_box_is_in_a_fence_is_a_goal(app, agent, github):
    github.issues[7] = issue("This is drawn wrongly:\n\n```\n- [ ] A sample\n```")
    assert "springfield" in app.ralph("start", "--issue", 7, *agent.flags, "--dry-run")


@pytest.mark.slow
def test_other_issues_are_a_goal_or_are_refused(app, agent, github):
    github.issues = {
        1: issue("It should be faster."),
        2: issue("- [ ] Add one\n  - Verify: `sh ./theirs.sh`", "reader"),
        3: issue("") | {"pull_request": {"url": "x"}},
    }
    start = ("start", *agent.flags, "--issue")
    assert "sh ./theirs.sh" in app.ralph(*start, 2, code=3)
    assert "is a pull request" in app.ralph(*start, 3, code=2)
    assert "has no issue 4" in app.ralph(*start, 4, code=2)
    assert not refs(app, "refs/ralph")
    agent.does("exit 1")
    app.ralph(*start, 1, "--quick", "--max-iterations", 1, code=1)
    assert app.json("status")["goal"].startswith("Do little things\n\nIt should be faster.")

"""The finish: the user's checkout is theirs."""

import pytest

from tests.agent import FILES, PRD

TICKED = PRD.replace("[ ]", "[x]")


@pytest.fixture
def kept(app, agent):
    app.ralph("start", *agent.flags, "--finish", "keep")
    assert (app.git("rev-list", "--count", "main"), app.read("PRD.md")) == ("1", PRD)
    return app


def test_a_moved_base_and_an_edited_prd_are_merged(kept):
    kept.commit({"other.txt": "other\n", "PRD.md": PRD.replace("things\n", "things\n\nCommitted.\n")})
    kept.write({"PRD.md": kept.read("PRD.md") + "- [ ] Add four\n", "app.sh": "mine\n"})
    kept.ralph("merge")
    committed = TICKED.replace("things\n", "things\n\nCommitted.\n")
    assert kept.git("show", "main:PRD.md") == committed.strip()
    assert kept.read("PRD.md") == committed + "- [ ] Add four\n"
    assert kept.git("diff", "--name-only").split() == ["PRD.md", "app.sh"]
    assert kept.git("diff", "--cached") == ""
    assert "closed" in kept.ralph("merge", code=2)


def test_a_conflict_changes_nothing_and_its_advice_works(kept):
    base = kept.commit({"feature2.sh": "echo done differently\n"})
    output = kept.ralph("merge", code=3)
    assert "feature2.sh" in output
    assert (kept.git("rev-parse", "main"), kept.git("status", "--porcelain"), kept.read("PRD.md")) == (
        base,
        "",
        PRD,
    )
    advice = next(line for line in output.splitlines() if "git -C" in line).partition("#")[0].split()
    kept.git(*advice[1:], "-X", "theirs", "--no-edit")
    kept.ralph("merge")
    assert kept.read("feature2.sh") == "echo done differently\n"
    assert kept.git("rev-parse", "main~") == base


@pytest.mark.parametrize("flags", [[], ["--apply"]])
def test_a_file_in_the_way_changes_nothing_even_if_ignored(kept, flags):
    kept.write({"feature1.sh": "mine\n", ".git/info/exclude": "feature1.sh\n"})
    assert "feature1.sh" in kept.ralph("merge", *flags, code=3)
    assert (kept.read("feature1.sh"), kept.read("PRD.md"), kept.git("status", "--porcelain")) == (
        "mine\n",
        PRD,
        "",
    )


def test_apply_leaves_uncommitted_changes(app, agent):
    app.ralph("start", *agent.flags, "--skip-commit")
    assert (app.git("rev-list", "--count", "main"), app.git("diff", "--cached")) == ("1", "")
    assert (app.read("feature3.sh"), app.read("PRD.md")) == ("echo done 3\n", TICKED)
    assert app.json("status")["state"] == "applied"


def test_the_base_is_moved_when_the_user_is_on_another_branch(kept):
    kept.git("switch", "-qc", "elsewhere")
    kept.ralph("merge")
    assert kept.git("show", "main:PRD.md") == TICKED.strip()
    assert (kept.git("status", "--porcelain"), kept.read("PRD.md")) == ("", PRD)


def test_a_base_that_was_amended_does_not_get_its_old_commit_back(project, agent):
    project.commit({**FILES, "PRD.md": PRD})
    project.commit({"mistake.txt": "oops\n"})
    project.ralph("start", *agent.flags, "--finish", "keep")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.ralph("merge")
    assert "mistake.txt" not in project.git("ls-files") and project.read("feature1.sh")


def test_a_base_that_breaks_the_result_is_repaired_before_it_merges(kept, agent):
    kept.commit({"tests/test_rule.sh": "test ! -e feature1.sh || grep -q licence feature1.sh\n"})
    assert "FAILED tests/test_rule.sh" in kept.ralph("merge", code=1)
    agent.does("echo '# licence' >> feature1.sh")
    kept.ralph("start", "--finish", "merge")
    assert agent.calls[3:] == ["repair repair 1"]
    assert "FAILED tests/test_rule.sh" in agent.prompt(4, "repair")
    assert "licence" in kept.read("feature1.sh")


def test_ticked_boxes_over_red_gates_get_a_repair_and_over_green_ones_nothing(app, agent):
    app.commit({"PRD.md": TICKED})
    assert "Every task" in app.ralph("start", *agent.flags)
    assert app.git("for-each-ref", "refs/ralph") == ""
    app.commit({"app.sh": None})
    agent.does("true")
    app.ralph("start", *agent.flags, code=1)
    agent.does("echo 'echo app' > app.sh")
    app.ralph("start")
    assert agent.tasks == ["repair"] * 4 and app.read("app.sh")


def test_an_uncommitted_spec_folder_is_seen_by_the_agent_and_is_no_overlap(project, agent):
    project.commit(FILES)
    project.write(
        {
            "specs/login/tasks.md": "- [ ] Add one\n",
            "specs/login/spec.md": "a\n\nb\n\nc\n",
            "specs/login/plan.md": "plan\n",
        }
    )
    agent.does("work; grep -q plan specs/login/plan.md; echo agent >> specs/login/spec.md")
    project.ralph("start", *agent.flags, "--prd", "specs/login", "--finish", "keep")
    project.write({"specs/login/spec.md": "user\na\n\nb\n\nc\n"})
    project.ralph("merge", "--name", "login")
    assert project.read("specs/login/spec.md") == "user\na\n\nb\n\nc\nagent\n"
    assert project.read("specs/login/tasks.md") == "- [x] Add one\n"

"""The finish: the user's checkout is theirs."""

import pytest

from tests.agent import FILES, PRD
from tests.support import Project, ended, wait_until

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
    assert "FAILED tests/test_app.sh" in app.ralph("start", *agent.flags, code=1)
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


def waiting_gate(agent):
    return f"touch {agent.folder}/at-gate; until test -e {agent.folder}/go-gate; do sleep 0.02; done"


@pytest.fixture
def gating(kept, agent):
    """`git ralph merge`, held in its final gates until `agent.release("gate")`."""
    kept.commit({"tests/test_wait.sh": waiting_gate(agent)})
    merge = kept.spawn("merge")
    wait_until(lambda: agent.is_at("gate"))
    return merge


def test_switching_branch_during_the_final_gates_still_merges_into_the_base(kept, agent, gating):
    kept.git("switch", "-qc", "hotfix")
    agent.release("gate")
    ended(gating)
    assert kept.git("rev-parse", "main~") == kept.git("rev-parse", "hotfix")
    assert kept.git("status", "--porcelain") == ""


def test_stop_during_the_final_gates_merges_nothing(app, agent):
    wait = f"case $PWD in */final/*) {waiting_gate(agent)}; esac"
    runner = app.spawn("start", *agent.flags, "--test-cmd", f"{wait}; sh check.sh")
    wait_until(lambda: agent.is_at("gate"))
    app.ralph("stop")
    agent.release("gate")
    assert "Stopped" in ended(runner)
    assert app.git("rev-list", "--count", "main") == "1"


def test_a_base_that_is_being_rebased_or_is_locked_is_left_alone(kept):
    kept.commit({"other.txt": "other\n"})
    kept.git("-c", "sequence.editor=echo break >>", "rebase", "-q", "-i", "HEAD~1")
    assert "rebase of the base" in kept.ralph("merge", code=3)
    kept.git("rebase", "--abort")
    kept.write({".git/index.lock": ""})
    assert "git would not move main" in kept.ralph("merge", code=3)
    kept.write({".git/index.lock": None, "PRD.md": None})
    kept.ralph("merge")
    assert kept.git("status", "--porcelain") == "D PRD.md"


def test_a_detached_start_is_not_merged_onto_another_branchs_commit(app, agent):
    app.git("switch", "-qc", "other")
    app.commit({"other.txt": "other\n"})
    app.git("switch", "-q", "--detach", "main")
    app.ralph("start", *agent.flags, "--finish", "keep")
    app.git("switch", "-q", "--detach", "other")
    assert "--into" in app.ralph("merge", code=3)
    app.ralph("merge", "--into", "main")
    assert app.git("show", "main:feature1.sh")


def test_another_branchs_task_file_is_not_taken_for_an_edit(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    app.git("switch", "-qc", "other")
    app.commit({"PRD.md": "- [ ] Add something else\n"})
    assert "--name NEW" in app.ralph("start", code=2)
    app.ralph("start", "--name", "prd", "--max-iterations", 9)
    assert (app.git("show", "main:PRD.md"), app.read("PRD.md")) == (
        TICKED.strip(),
        "- [ ] Add something else\n",
    )


def test_a_task_file_in_a_submodule_leaves_the_submodule_in_place(app, agent, tmp_path):
    specs = Project.create(tmp_path / "specs")
    specs.commit({"PRD.md": "- [ ] Add one\n"})
    app.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", specs.root, "specs")
    app.git("commit", "-qm", "specs")
    app.ralph("start", *agent.flags, "--prd", "specs/PRD.md")
    assert app.git("diff", "--name-only", "HEAD~", "HEAD").split() == ["feature1.sh", "tests/test_1.sh"]
    assert app.read("specs/PRD.md") == "- [x] Add one\n"


def test_a_secret_in_the_users_own_file_stays_as_they_wrote_it(app, agent):
    prd = "Log in with Xk39-dev-Pw77qz.\n\n- [ ] Add one for Xk39-dev-Pw77qz\n"
    app.commit({"PRD.md": prd})
    app.ralph("start", *agent.flags, env={"DB_PASSWORD": "Xk39-dev-Pw77qz"})
    assert (app.read("PRD.md"), app.git("status", "--porcelain")) == (prd.replace("[ ]", "[x]"), "")
    assert "Xk39" not in app.git("log", "-p", "ralph/prd/state")


def test_only_documents_are_carried_and_a_tracked_one_is_no_overlap(project, agent):
    project.commit({**FILES, "app/plan.md": "a\n\nb\n\nc\n", ".gitignore": "local.json\n"})
    project.write({"app/tasks.md": "- [ ] Add one\n", "app/local.json": "{}", "app/wip.sh": "true\n"})
    agent.does("work; test ! -e app/wip.sh; test ! -e app/local.json; echo agent >> app/plan.md")
    project.ralph("start", *agent.flags, "--prd", "app", "--finish", "keep")
    project.write({"app/plan.md": "user\na\n\nb\n\nc\n", "app/tasks.md": "- [ ] Add one\n- [ ] Add two\n"})
    assert "1 new task" in project.ralph("merge")
    assert project.read("app/plan.md") == "user\na\n\nb\n\nc\nagent\n"


def test_the_squashs_message_goes_through_the_commit_msg_hook(app, agent):
    app.write({".git/hooks/commit-msg": '#!/bin/sh\n! grep "three little things" "$1"\n'})
    assert "refuses the squash's message" in app.ralph("start", *agent.flags, code=3)
    assert app.git("rev-list", "--count", "main") == "1"
    app.ralph("config", "commit_hooks", "false")
    app.ralph("start")
    assert app.git("log", "-1", "--format=%s") == "feat: three little things"


def test_a_merge_leaves_only_the_transcripts_on_disk(app, agent, home):
    agent.does(
        "work; mkdir -p node_modules/locked; touch node_modules/locked/a; chmod 500 node_modules/locked"
    )
    app.ralph("start", *agent.flags)
    (project,) = (home / ".local/state/gitralph").iterdir()
    wait_until(lambda: [path.name for path in project.iterdir()] == ["prd"])
    assert sorted(path.name for path in (project / "prd").iterdir()) == ["checkout", "logs"]
    assert len(app.git("worktree", "list").splitlines()) == 1

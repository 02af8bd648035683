"""What is in the user's checkout and not in git: it is neither lost, nor shared, nor misread."""

import re
import shutil
import subprocess

import pytest

from tests.agent import FILES, PRD
from tests.support import Project, ended, wait_until

ONE = "- [ ] Add one\n"


@pytest.fixture
def loose(project):
    """A project whose PRD.md is not tracked."""
    project.commit(FILES, "begin")
    project.write({"PRD.md": PRD})
    return project


@pytest.mark.parametrize("flags", [["--apply"], pytest.param([], marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("mine", "script"),
    [
        ("data/db", "echo file > data"),
        ("data/db", "ln -s app.sh data"),
        ("data", "mkdir data; echo file > data/new"),
        ("conf/.env", "rm -r conf; echo file > conf"),
    ],
)
def test_an_ignored_file_is_not_removed_to_make_room(app, agent, mine, script, flags):
    app.commit({"conf/tracked": "", "PRD.md": ONE})
    agent.does(f"work; {script}")
    app.ralph("start", *agent.flags, "--finish", "keep")
    app.write({mine: "precious\n", ".git/info/exclude": "data\n.env\n"})
    assert mine in app.ralph("merge", *flags, code=3)
    assert (app.read(mine), app.git("status", "--porcelain")) == ("precious\n", "")
    app.write({mine: None})
    app.ralph("merge", *flags)
    assert app.read("feature1.sh") == "echo done 1\n"


def test_an_ignored_file_in_the_branchs_worktree_is_not_overwritten(app, agent):
    app.commit({".gitignore": "local.cfg\n"})
    agent.does('work; test "$RALPH_TASK" = 1 || { : > .gitignore; echo theirs > local.cfg; }')
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    worktree = Project(app.ralph("path").strip())
    worktree.write({"local.cfg": "mine\n"})
    advice = re.search(r"\(local.cfg\).*`(git .*)`", app.ralph("start", "--max-iterations", 9))[1]
    assert subprocess.run(advice, shell=True, capture_output=True).returncode
    assert (worktree.read("local.cfg"), app.read("local.cfg")) == ("mine\n", "theirs\n")


def test_each_worktree_has_a_task_file_of_its_own(loose, agent, tmp_path):
    loose.git("worktree", "add", "-qb", "other", tmp_path / "other")
    other = Project(tmp_path / "other")
    other.write({"PRD.md": "- [ ] Add something else\n"})
    loose.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    assert "is open on the PRD.md of main" in other.ralph("start", code=2)
    output = other.ralph("start", "--name", "prd", "--max-iterations", 9)
    assert "3 tasks done" in output and "new task" not in output
    assert (loose.read("PRD.md").count("[x]"), other.read("PRD.md")) == (3, "- [ ] Add something else\n")


def test_a_merge_from_another_branch_finds_no_new_tasks(app, agent):
    app.ralph("start", *agent.flags, "--finish", "keep")
    app.git("switch", "-qc", "other")
    assert "new task" not in app.ralph("merge")


def test_a_stash_during_the_run_drops_no_task(app, agent):
    app.commit({"PRD.md": ONE})
    app.write({"PRD.md": ONE + "- [ ] Add two\n- [ ] Add three\n"})
    agent.does('test "$RALPH_TASK" != 2 || hold two; work')
    run = app.spawn("start", *agent.flags)
    wait_until(lambda: agent.is_at("two"))
    app.git("stash", "-q")
    agent.release("two")
    assert "3 tasks done" in ended(run)


def test_a_task_that_was_taken_out_of_the_file_is_named(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    app.write({"PRD.md": PRD.replace("- [ ] Add three\n", "")})
    assert "No longer tasks: Add three." in app.ralph("start")


def test_a_task_file_that_was_stashed_at_the_finish_is_not_done_over(loose, agent):
    loose.ralph("start", *agent.flags, "--finish", "keep")
    loose.git("stash", "-qu")
    assert "PRD.md is not in your checkout" in loose.ralph("merge")
    loose.git("stash", "pop")
    assert "Every task in PRD.md is done" in loose.ralph("start", *agent.flags)
    assert (loose.read("PRD.md").count("[x]"), agent.tasks) == (3, ["1", "2", "3"])


@pytest.mark.parametrize(
    ("folder", "carried"), [("docs", ["design.md"]), ("specs/one", ["design.md", "hr/pay.md", "key.json"])]
)
def test_only_a_spec_folder_is_stored_whole_and_the_banner_says_so(app, agent, folder, carried):
    files = {"tasks.md": ONE, "design.md": "design\n", "hr/pay.md": "private\n", "key.json": "{}\n"}
    files |= dict.fromkeys(("a.private.md", "research.md"), "ignored\n")
    app.write({f"{folder}/{name}": text for name, text in files.items()})
    app.write({".git/info/exclude": "*.private.md\nresearch.md\n"})
    preview = app.ralph("start", *agent.flags, "--prd", folder, "--workflow", "speckit", "--dry-run")
    output = app.ralph("start", *agent.flags, "--prd", f"{folder}/tasks.md", "--name", "s")
    stored = app.git("ls-tree", "-r", "--name-only", f"ralph/s/state:carried/{folder}").split()
    assert stored == carried
    line = f"stored with the session: {', '.join(f'{folder}/{name}' for name in carried)}\n"
    assert line in output and line in preview


def test_a_task_file_in_the_current_folder_is_found(loose, agent):
    loose.write({"PRD.md": None, "part/PRD.md": ONE})
    Project(loose.root / "part").ralph("start", *agent.flags)
    assert loose.read("part/PRD.md") == "- [x] Add one\n"


def test_a_new_repository_at_an_old_path_inherits_nothing_and_deletes_nothing(app, agent):
    app.ralph("start", *agent.flags, "--finish", "keep")
    worktree = Project(app.ralph("path").strip())
    worktree.write({"notes.txt": "mine\n"})
    shutil.rmtree(app.root)
    Project.create(app.root).commit({**FILES, "PRD.md": ONE})
    assert "prd~orphaned has the files" in app.ralph("start", *agent.flags, "--finish", "keep")
    assert worktree.git("rev-parse", "HEAD") == app.git("rev-parse", "ralph/prd")
    assert not (worktree.root / "feature2.sh").exists()
    assert app.ralph("show", 1, "--transcript").count("--- prompt") == 1
    assert (worktree.root.parent.with_name("prd~orphaned") / "notes.txt").read_text() == "mine\n"


@pytest.mark.parametrize("change", ["reworded", "reverted"])
def test_late_ticks_are_only_for_work_that_is_there(loose, agent, change):
    loose.write({"PRD.md": "- [ ] Add a login form\n"})
    loose.ralph("start", *agent.flags, "--finish", "keep")
    loose.write({"PRD.md": None})
    loose.ralph("merge")
    if change == "reverted":
        loose.git("revert", "--no-edit", "HEAD")
    loose.write({"PRD.md": f"- [ ] Add a login form{' with a captcha' if change == 'reworded' else ''}\n"})
    agent.does("exit 1")
    assert "1 open" in loose.ralph("start", *agent.flags, "--max-attempts", 1, code=1)


@pytest.mark.parametrize("how", ["worktree lock .", "update-index --assume-unchanged app.sh"])
def test_a_worktree_that_is_locked_or_hides_an_edit_outlives_the_merge(app, agent, how):
    app.commit({"PRD.md": ONE})
    app.ralph("start", *agent.flags, "--finish", "keep")
    worktree = Project(app.ralph("path").strip())
    worktree.git(*how.split())
    assert f"Kept {worktree.root}" in app.ralph("merge")
    assert worktree.read("app.sh") == "echo app\n"


def test_a_carried_document_that_was_deleted_is_no_longer_shown(app, agent):
    app.write({"specs/one/tasks.md": PRD, "specs/one/old.md": "old\n"})
    app.ralph("start", *agent.flags, "--prd", "specs/one", "--max-iterations", 1, code=1)
    app.write({"specs/one/old.md": None})
    agent.does("test ! -e specs/one/old.md; work")
    assert "3 proved" in app.ralph("start", "--max-iterations", 9)


def test_the_banner_names_a_task_file_that_is_gone_and_a_step_that_nothing_has(app, agent):
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    app.git("mv", "PRD.md", "TODO.md")
    app.write({".gitralph/config.toml": "steps.reveiw.model = 'a'\nsteps.review.model = 'a'\n"})
    banner = app.ralph("start", "--dry-run")
    assert "PRD.md is gone" in banner and "these settings: steps.reveiw\n" in banner


@pytest.mark.parametrize(("folder", "rule"), [("docs", "docs/"), ("specs/one", "specs/**/*.md")])
def test_documents_that_are_all_ignored_are_still_stored(app, agent, folder, rule):
    app.write({f"{folder}/tasks.md": ONE, f"{folder}/design.md": "design\n", ".git/info/exclude": rule})
    assert f"{folder}/design.md" in app.ralph(
        "start", *agent.flags, "--prd", f"{folder}/tasks.md", "--dry-run"
    )

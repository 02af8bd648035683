"""`push` and `fetch`, with a bare remote and real clones."""

import pytest

from tests.agent import PRD
from tests.forge.remotes import BRANCH, STATE, refs, run_some, task_files, worktree_of


@pytest.fixture
def other(app, agent, origin):
    """A second clone; both have the session after its first iteration."""
    run_some(app, *agent.flags)
    app.ralph("push")
    other = origin.clone("other")
    other.ralph("fetch", "--trust")
    return other


def test_a_shallow_clone_resumes_exactly_once_it_has_consent(app, agent, origin):
    app.write({"PRD.md": PRD + "- [ ] Add four\n", ".gitralph/config.toml": 'test_cmd = "sh check.sh"\n'})
    run_some(app, "--agent-cmd", agent.command, iterations=2)
    app.commit({"later.txt": "main moved on"})
    app.git("push", "-q")
    app.ralph("push")
    other = origin.clone("other", "--depth=1", "--no-single-branch")

    assert agent.command in other.ralph("fetch")
    assert other.task_states() == ["done", "done", "open", "open"]
    assert "Iteration 2, task 2: passed" in other.git("notes", "--ref=ralph", "show", BRANCH)
    assert 'test_cmd: "sh check.sh"' in other.ralph("start", code=3)
    assert agent.tasks == ["1", "2"]

    other.ralph("start", "--trust")
    assert agent.tasks == ["1", "2", "3", "4"]
    assert other.read("PRD.md").count("[x]") == 4 and other.read("later.txt")


def test_diverged_copies_are_refused_and_both_kept(app, other, origin):
    other.ralph("say", "theirs")
    other.ralph("push")
    app.ralph("say", "ours")
    ours, theirs = refs(app, "refs/ralph", BRANCH), refs(origin)
    assert "diverged" in app.ralph("push", code=3)
    assert "diverged" in app.ralph("fetch", code=3)
    assert (refs(app, "refs/ralph", BRANCH), refs(origin)) == (ours, theirs)
    assert app.git("rev-parse", "ralph-remotes/origin/prd/state") == theirs[STATE]

    app.ralph("fetch", "--name", "prd", "--theirs")
    assert refs(app)[STATE] == theirs[STATE]
    assert ours[STATE] in refs(app, "refs/ralph/prd/saved").values()


@pytest.mark.slow
def test_work_goes_back_and_forth_and_a_revert_travels(app, agent, other, origin):
    run_some(other)
    other.ralph("push")
    assert "newer work" in app.ralph("push", code=3)
    assert "updated" in app.ralph("fetch")
    assert worktree_of(app).read("feature2.sh")

    app.ralph("revert", 0)
    app.ralph("push")
    other.ralph("fetch")
    assert other.task_states() == ["open"] * 3
    other.ralph("revert", 2)
    assert "ahead here" in other.ralph("fetch")
    assert other.task_states() == ["done", "done", "open"]


@pytest.mark.slow
def test_a_lease_covers_our_own_push_and_never_anothers_commit(app, other, origin):
    app.ralph("revert", 0)
    app.ralph("push")
    assert refs(origin)[BRANCH] == refs(app)["refs/heads/main"]

    other.git("switch", "-qc", "own", "main")
    theirs = other.commit({"theirs.txt": "x"})
    other.git("push", "-q", "origin", f"own:{BRANCH}")
    app.git("fetch", "-q")  # which would satisfy a bare --force-with-lease
    app.ralph("push", code=3)
    app.ralph("fetch")
    app.ralph("revert", 1)
    assert "merge ralph-remotes/origin/prd/branch" in app.ralph("push", code=3)
    assert refs(origin)[BRANCH] == theirs

    worktree_of(app).git("merge", "-q", "--no-edit", "ralph-remotes/origin/prd/branch")
    app.ralph("push")


@pytest.mark.slow
def test_pruning_deletes_nothing_local(app, other, origin):
    other.git("tag", "mine")
    for setting in ("fetch.prune", "fetch.pruneTags"):
        other.git("config", setting, "true")
    other.ralph("fetch", "--prune")
    assert other.git("tag") == "mine"
    for ref in refs(origin, "refs/ralph", BRANCH):
        origin.git("update-ref", "-d", ref)
    before = refs(other, "refs/ralph", "refs/heads", "refs/notes")
    assert "prd: gone" in other.ralph("fetch", "--prune")
    other.git("fetch", "--prune")
    assert refs(other, "refs/ralph", "refs/heads", "refs/notes") == before
    assert not refs(other, "refs/ralph-remotes")


@pytest.mark.slow
def test_attempts_stay_unless_asked_for_and_any_remote_will_do(app, agent, origin):
    origin.git("config", "receive.advertiseAtomic", "false")
    agent.does("prove")
    run_some(app, *agent.flags)
    assert not refs(origin, "refs/ralph", BRANCH)
    app.ralph("push")
    assert not refs(origin, "refs/ralph/prd/attempts")
    app.ralph("push", "--attempts")
    other = origin.clone("other")
    other.ralph("fetch")
    assert refs(other, "refs/ralph") == refs(app, "refs/ralph")
    assert refs(other, "refs/ralph/prd/attempts/1")
    assert "no remote named 'nowhere'" in app.ralph("push", "nowhere", code=2)
    assert "no session named 'nothing'" in app.ralph("fetch", "--name", "nothing", code=2)


@pytest.mark.slow
def test_a_later_fetch_needs_consent_for_just_what_it_changes(app, agent, other, tmp_path):
    mark = tmp_path / "ran"
    settings = f"""
        setup_cmd = "true"
        sandbox_writable = ["/srv"]
        engines.codex.args = ["--yolo"]
        on.needs_person = "touch {mark}"
    """
    app.write({".gitralph/config.toml": settings, "PRD.md": PRD + "  - Verify: `test -f feature3.sh`\n"})
    run_some(app)
    app.ralph("push")
    other.ralph("fetch")
    for command in (["start"], ["start", "--dry-run"], ["merge", "--partial"], ["pr"]):
        said = other.ralph(*command, code=3)
        shown = {line.split(":")[0].strip() for line in said.splitlines() if line.startswith("  ")}
        assert shown == {"setup_cmd", "sandbox_writable", "engines.codex.args", "on.needs_person", "verify"}
    assert not mark.exists()
    assert "setup_cmd" not in other.ralph("start", "--setup-cmd", "echo mine", code=3)


@pytest.mark.slow
def test_a_session_that_plain_git_brought_has_no_consent(app, agent, other, origin):
    third = origin.clone("third")
    third.git("fetch", "-q", "origin", "refs/ralph/*:refs/ralph/*", f"{BRANCH}:{BRANCH}")
    assert agent.command in third.ralph("start", code=3)
    third.ralph("start", *agent.flags, "--dry-run")  # typing them is consent


@pytest.mark.slow
def test_an_edit_of_the_task_file_keeps_tasks_that_only_the_other_machine_had(app, agent, origin):
    app.write({"PRD.md": PRD + "- [ ] Add four\n"})
    run_some(app, *agent.flags)
    app.ralph("push")
    other = origin.clone("other")
    other.ralph("fetch", "--trust")
    other.write({"PRD.md": PRD.replace("- [ ] Add two\n", "- [ ] Add two\n- [ ] Write something else\n")})
    run_some(other)
    titles = [task["title"] for task in other.json("status")["tasks"]]
    assert titles == ["Add one", "Add two", "Write something else", "Add three", "Add four"]


@pytest.mark.slow
def test_a_commit_by_hand_travels_and_a_missing_base_is_made(app, agent, origin):
    app.git("switch", "-qc", "topic")
    app.git("push", "-q", "origin", "topic")
    run_some(app, *agent.flags)
    worktree_of(app).commit(task_files(2), "Two\n\nRalph-Task: 2")
    app.ralph("push")
    other = origin.clone("other", "--depth=1")
    other.ralph("fetch", "--trust")
    other.ralph("start", "--max-iterations", 5)
    assert agent.tasks == ["1", "3"]
    assert other.git("show", "topic:feature2.sh")

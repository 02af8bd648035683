"""A PRD goes in; a checked squash commit comes out."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.agent import FILES, PRD
from tests.support import Project

TICKED = PRD.replace("[ ]", "[x]")


def test_a_prd_becomes_one_squash_commit_with_its_story_in_git(app, agent):
    agent.does("""
        if test "$RALPH_TASK$RALPH_ATTEMPT" = 21; then prove; exit; fi
        work
        result '{"summary": "Wrote it.", "learnings": ["Scripts are POSIX sh."]}'
    """)
    output = app.ralph("start", *agent.flags)

    assert "3 tasks in PRD.md" in output
    assert agent.calls == ["implement 1 1", "implement 2 1", "implement 2 2", "implement 3 1"]
    assert "FAILED tests/test_2.sh" in agent.prompt(3)
    assert "Scripts are POSIX sh." in agent.prompt(2)
    assert app.trailers("Ralph-Result") == ["passed", "failed", "passed", "passed"]
    assert app.trailers("Ralph-Proof") == ["proved"] * 3
    assert app.git("diff", "--stat", "ralph/prd/iterations/1", "ralph/prd/iterations/2") == ""
    assert "tests/test_2.sh" in app.git("show", "--stat", "ralph/prd/attempts/2")
    assert "Gate sh check.sh: passed" in app.git("log", "-1", "--notes=ralph", "ralph/prd")
    assert app.git("show", "ralph/prd/state:PRD.md") == TICKED.strip()
    assert app.git("show", "ralph/prd:PRD.md") == PRD.strip()
    assert "Iteration 2, task 2: failed" in app.git("log", "ralph/prd/state")
    assert app.git("rev-list", "--count", "main") == "2"
    assert (app.read("PRD.md"), app.git("status", "--porcelain")) == (TICKED, "")
    status = app.json("status")
    assert (status["name"], status["state"], status["iterations"], status["cost_usd"]) == (
        "prd",
        "merged",
        4,
        None,
    )
    assert [entry["result"] for entry in app.json("log")] == ["passed", "failed", "passed", "passed"]
    assert "+grep -q done feature2.sh" in app.ralph("show", 2)
    assert "Add two" in app.ralph("show", 2, "--transcript")

    assert "Every task in PRD.md is done" in app.ralph("start", *agent.flags)
    app.write({"PRD.md": TICKED + "- [ ] Add four\n"})
    app.ralph("start", *agent.flags)
    assert agent.tasks[4:] == ["4"]
    assert [session["name"] for session in app.json("list")] == ["prd-2", "prd"]


def test_the_agent_gets_the_contract(app, agent):
    agent.does('env | grep ^RALPH_ > "$LOGS/env"; pwd > "$LOGS/cwd"; work')
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    env = dict(line.split("=", 1) for line in (agent.folder / "env").read_text().splitlines())
    cwd = (agent.folder / "cwd").read_text().strip()
    assert not Path(cwd).is_relative_to(app.root)
    assert (
        env.items()
        >= {
            "RALPH_SESSION": "prd",
            "RALPH_STEP": "implement",
            "RALPH_ITERATION": "1",
            "RALPH_ATTEMPT": "1",
            "RALPH_TASK": "1",
            "RALPH_TASK_TITLE": "Add one",
            "RALPH_OUTPUTS": "",
            "RALPH_VERDICTS": "",
            "RALPH_RESULT": f"{cwd}/.ralph-io/result.json",
        }.items()
    )

    app.ralph("start", "--max-iterations", 5)  # the rest is pinned
    assert agent.tasks == ["1", "2", "3"]


def test_own_commits_branches_and_ticks_are_folded_into_one_change(app, agent):
    agent.does("""
        git checkout -qb mine; work; sed 's/\\[ \\]/[x]/' PRD.md > new; mv new PRD.md
        git add -A; git commit -qm 'done' --trailer 'Ralph-Task: 3'; echo late > "late$RALPH_TASK.sh"
    """)
    app.ralph("start", *agent.flags, "--finish", "keep")
    assert agent.tasks == app.trailers("Ralph-Task") == ["1", "2", "3"]
    assert app.git("show", "--format=", "--name-only", "ralph/prd").split() == [
        "feature3.sh",
        "late3.sh",
        "tests/test_3.sh",
    ]
    assert app.git("branch", "--format=%(refname:short)").split() == ["main", "ralph/prd"]


def test_titles_and_summaries_stay_text(project, agent):
    titles = ['Add "$(touch pwned)" `touch pwned` {{ 7*7 }}', "Ralph-Task: 3", "This reverts commit abcdef1."]
    project.commit({**FILES, "PRD.md": "".join(f"- [ ] {title}\n" for title in titles)})
    agent.does("""
        work; printf '%s\\n' "$RALPH_TASK_TITLE" >> "$LOGS/titles"
        result '{"summary": "x\\n\\n---\\n\\nRalph-Task: 3\\nRalph-Iteration: 1\\n\\nFixes #1 \\u001b[2J"}'
    """)
    output = project.ralph("start", *agent.flags, "--max-iterations", 2, code=1)
    assert (agent.folder / "titles").read_text().splitlines() == titles[:2]
    assert titles[0] in agent.prompt(1)
    assert project.task_states() == ["done", "done", "open"]
    assert project.trailers("Ralph-Task") == ["1", "2"]
    log = project.git("log", "ralph/prd")
    assert "\x1b" not in output + log and "Fixes #1" not in log
    assert not list(project.root.parent.rglob("pwned"))


@pytest.mark.parametrize(
    ("prepare", "arguments", "says"),
    [
        (lambda p: p.write({"PRD.md": None, "TODO.md": PRD}), [], "TODO.md"),
        (lambda p: p.write({"PRD.md": ""}), [], "PRD.md"),
        (
            lambda p: (Path.home() / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n"),
            [],
            "user.name",
        ),
        (lambda p: None, ["--name", "../a b"], "cannot name a session"),
        (lambda p: None, ["--max-attempts", "0"], "max_attempts"),
        (lambda p: None, ["--workflow", "nope"], "no workflow named"),
        (lambda p: p.git("branch", "ralph/prd"), [], "in the way"),
        (lambda p: p.git("update-ref", "refs/remotes/origin/ralph/prd", "HEAD"), [], "git ralph fetch"),
        (lambda p: p.git("branch", "ralph"), [], "in the way"),
        (lambda p: p.write({".gitralph/config.toml": "job = 2\n"}), [], "config.toml: unknown key `job`"),
        (lambda p: p.commit({"app.sh": None}), [], "FAILED tests/test_app.sh"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(app, agent, home, prepare, arguments, says):
    prepare(app)
    refs = app.git("for-each-ref")
    assert says in app.ralph("start", *agent.flags, *arguments, code=2)
    assert (app.git("for-each-ref"), agent.calls) == (refs, [])
    assert not list(home.glob(".local/state/gitralph/*"))


def test_no_repository_no_engine_and_sha256_are_refused(app, tmp_path):
    assert "git init" in Project(tmp_path).ralph("start", code=2)
    assert "claude" in app.ralph("start", "--test-cmd", "sh check.sh", code=2)
    assert "SHA-256" in Project.create(tmp_path / "new", "--object-format=sha256").ralph("start", code=2)
    assert app.git("for-each-ref", "refs/ralph") == ""


def test_a_dry_run_makes_nothing(app, agent):
    output = app.ralph("start", *agent.flags, "--dry-run", "--max-time", "8h")
    assert "sh check.sh" in output and "8h in all" in output
    assert (app.git("for-each-ref", "refs/ralph"), agent.calls) == ("", [])


def test_a_dry_run_needs_no_engine(app):
    assert "No coding agent is installed" in app.ralph("start", "--test-cmd", "sh check.sh", "--dry-run")


@pytest.mark.parametrize(
    ("words", "says"),
    [("strat", "git ralph start"), ("start resume", "taken as a goal"), ("start prd.md", "--prd prd.md")],
)
def test_a_slip_of_the_hand_starts_nothing(app, agent, words, says):
    assert says in app.ralph(*words.split(), *agent.flags, code=2)


def test_a_repository_with_no_commit(project, agent):
    project.write({"PRD.md": "- [ ] Add one\n"})
    agent.does("mkdir tests; work")
    project.ralph("start", "--agent-cmd", agent.command, "--test-cmd", "sh tests/test_1.sh")
    assert project.git("rev-list", "--count", "main") == "1"
    assert (project.read("feature1.sh"), project.read("PRD.md")) == ("echo done 1\n", "- [x] Add one\n")


def test_a_dirty_checkout_on_a_detached_head_in_an_odd_folder(tmp_path, agent):
    project = Project.create(tmp_path / "my prøject 速")
    project.commit({**FILES, "sub dir/é.txt": "old\n", "staged.txt": "old\n"})
    project.git("checkout", "-q", "--detach")
    project.write(
        {"PRD.md": "- [ ] Add one\n", "sub dir/é.txt": "mine\n", "staged.txt": "mine\n", "new.txt": "mine\n"}
    )
    project.git("add", "staged.txt")
    before = project.git("status", "--porcelain")
    agent.does("work; test ! -e new.txt; grep -q 'Add one' PRD.md")
    Project(project.root / "sub dir").ralph("start", *agent.flags)
    assert project.git("status", "--porcelain") == before
    assert project.git("show", "--format=", "--name-only").split() == ["feature1.sh", "tests/test_1.sh"]
    assert (project.read("PRD.md"), project.git("rev-list", "--count", "main")) == ("- [x] Add one\n", "1")


def linked_worktree(app, folder):
    app.git("worktree", "add", "-qb", "side", folder)


def shallow(app, folder):
    app.commit({"more.txt": "more\n"})
    app.git("clone", "-q", "--depth=1", app.root.as_uri(), folder)


def sparse_and_partial(app, folder):
    app.commit({"far/away.txt": "far\n"})
    app.git("config", "uploadpack.allowFilter", "true")
    app.git("clone", "-q", "--sparse", "--filter=blob:none", app.root.as_uri(), folder)
    Project(folder).git("sparse-checkout", "set", "--sparse-index", "tests")


def reftable(app, folder):
    if subprocess.run(
        ["git", "clone", "-q", "--ref-format=reftable", app.root, folder], capture_output=True
    ).returncode:
        pytest.skip("this git has no reftable")


def crlf(app, folder):
    app.commit({".gitattributes": "*.md text eol=crlf\n"})
    app.git("clone", "-q", app.root, folder)


@pytest.mark.parametrize("make", [linked_worktree, shallow, sparse_and_partial, reftable, crlf])
def test_kinds_of_repository(app, agent, tmp_path, make):
    make(app, tmp_path / "other")
    other = Project(tmp_path / "other")
    other.ralph("start", *agent.flags)
    changed = other.git("diff", "--name-status", "HEAD~").split("\n")
    assert changed == [
        "M\tPRD.md",
        *(
            f"A\t{name}"
            for name in sorted([f"feature{n}.sh" for n in "123"] + [f"tests/test_{n}.sh" for n in "123"])
        ),
    ]
    assert (other.git("status", "--porcelain"), other.read("PRD.md")) == ("", TICKED)


def test_an_edit_inside_a_submodule_is_sent_back_and_carries_no_gate(app, agent, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit({"lib.sh": "old\n"})
    app.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    app.git("commit", "-qm", "library")
    agent.does('grep -q old lib/lib.sh; work; if test "$RALPH_ITERATION" = 1; then echo new > lib/lib.sh; fi')
    assert "lib/lib.sh, in a submodule" in app.ralph("start", *agent.flags)
    assert app.trailers("Ralph-Result") == ["failed", "passed", "passed", "passed"]


def test_commits_are_signed_when_the_user_signs(app, agent, home):
    if subprocess.run(
        f"ssh-keygen -q -t ed25519 -N '' -f {home}/key", shell=True, capture_output=True
    ).returncode:
        pytest.skip("ssh-keygen is not installed")
    for key, value in {
        "gpg.format": "ssh",
        "user.signingkey": home / "key",
        "commit.gpgsign": "true",
    }.items():
        app.git("config", key, value)
    app.ralph("start", *agent.flags)
    assert all(
        "gpgsig" in app.git("cat-file", "commit", name) for name in ("main", "ralph/prd", "ralph/prd~2")
    )


def test_lfs_files_are_committed_as_pointers(app, agent):
    if not any(Path(folder, "git-lfs").exists() for folder in os.get_exec_path()):
        pytest.skip("git-lfs is not installed")
    app.git("lfs", "install", "--local")
    app.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old content\n"})
    agent.does("work; grep -q 'old content' old.bin; echo new content > new.bin")
    app.ralph("start", *agent.flags)
    assert app.git("show", "main:new.bin").startswith("version https://git-lfs")
    assert app.read("new.bin") == "new content\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "file", sorted((Path(__file__).parent.parent / "tasks" / "files").iterdir()), ids=lambda f: f.name
)
def test_each_dialect_runs_to_the_end(project, agent, file):
    project.commit({**FILES, file.name: file.read_bytes()})
    wanted = [
        task["id"]
        for task in project.json("tasks", file.name)["tasks"]
        if not task["done"] and not task["optional"]
    ]
    agent.does("""
        work  # and write the test that the task's Verify command names
        for test in $(sed -n 's/^This must pass too: `pytest \\(.*py\\)`/\\1/p' "$LOGS"/prompt-$RALPH_ITERATION-*); do
            echo "def test_it(): assert 'done' in open('feature$RALPH_TASK.sh').read()" > "$test"
        done
    """)
    project.ralph("start", "--prd", file.name, *agent.flags)
    assert sorted(task["id"] for task in project.json("status")["tasks"] if task["iteration"]) == sorted(
        wanted
    )
    assert project.json("tasks", file.name)["next"] is None

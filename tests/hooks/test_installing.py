"""Our hooks live beside the user's, and leave without a trace."""

import subprocess
import sys

import pytest

from gitralph.git.hooks import OURS
from tests.forge.remotes import STATE, refs, run_some, worktree_of
from tests.support import Project

# Like many hook managers' scripts, it goes by its own name and needs a file beside it.
THEIRS = '#!/bin/sh\n. "$(dirname "$0")/library.sh"\n'
LIBRARY = 'echo "$(basename "$0") $(test "$(basename "$0")" != pre-push || cut -d" " -f3)" >> "$HOME/ran"\n'
VETO = """\
repos:
- repo: local
  hooks:
  - {id: veto, name: veto, language: system, entry: sh -c '! test -e ~/refuse', stages: [pre-push], always_run: true}
"""


def snapshot(project):
    git_dir = project.root / ".git"
    paths = [git_dir / "config", *git_dir.glob("*hooks*"), *git_dir.glob("*hooks*/**/*")]
    return {
        p: (p.lstat().st_mode, p.is_symlink() and p.readlink(), p.is_file() and p.read_bytes()) for p in paths
    }


def pre_commit(project, *args):
    subprocess.run(
        [sys.executable, "-m", "pre_commit", *args], cwd=project.root, check=True, capture_output=True
    )


@pytest.mark.parametrize("folder", [".git/hooks", ".husky/_"])
def test_existing_hooks_still_run_and_everything_is_restored(app, origin, home, folder):
    app.write({f"{folder}/{name}": THEIRS for name in ("pre-commit", "pre-push")})
    app.write({f"{folder}/library.sh": LIBRARY})
    (app.root / folder / "post-commit").symlink_to("pre-commit")
    if folder != ".git/hooks":
        app.git("config", "core.hooksPath", folder)
    app.git("config", "notes.displayRef", "refs/notes/mine")
    before, status = snapshot(app), app.git("status", "--porcelain", "-uall")

    app.ralph("hooks", "install")
    app.ralph("hooks", "install")
    assert app.json("hooks", "status")["installed"] and app.git("status", "--porcelain", "-uall") == status
    app.commit({"a": "a"})
    app.git("push", "-q")
    assert (home / "ran").read_text().split() == ["pre-commit", "post-commit", "pre-push", "refs/heads/main"]
    app.write({f"{folder}/library.sh": "exit 1\n"})
    with pytest.raises(AssertionError):
        app.git("push", "-q", "origin", "main:refused")

    app.write({f"{folder}/library.sh": LIBRARY})
    app.ralph("hooks", "uninstall")
    assert snapshot(app) == before


def test_off_a_session_branch_no_python_starts(app, origin, home):
    app.ralph("hooks", "install")
    app.write(
        {
            ".git/spy": f"#!/bin/sh\ntouch {home}/started\n",
            ".git/ralph-hooks/python": f"{app.root}/.git/spy\n",
        }
    )
    app.write({".git/ralph/some.signs": "Ralph-Session: some\n"})
    app.git("switch", "-qc", "topic")
    app.commit({"a": "a"})
    app.git("commit", "-q", "--amend", "-m", "again")
    app.git("rebase", "-qf", "main")
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "topic")
    app.git("push", "-q")
    assert not (home / "started").exists()
    app.git("switch", "-qc", "ralph/some")
    app.commit({"b": "b"})
    assert (home / "started").exists()


@pytest.mark.slow
def test_with_a_hooks_path_their_hook_stays_a_gate_and_survives_a_move(app, agent, origin, home):
    app.commit({".githooks/pre-commit": '#!/bin/sh\necho ran >> "$HOME/ran"\n'})
    app.git("config", "core.hooksPath", ".githooks")
    app.ralph("hooks", "install")
    app.git("config", "core.hooksPath", ".githooks")  # as husky does at each `npm install`
    run_some(app, *agent.flags)
    assert "Gate pre-commit hook: passed" in app.git("log", "ralph/prd")
    worktree_of(app).git("push", "-q", "origin", "HEAD")
    assert refs(origin, STATE)

    app.git("config", "core.hooksPath", ".other")
    assert "has changed" in app.ralph("hooks", "status")
    app.git("config", "core.hooksPath", ".githooks")
    moved = Project(app.root.rename(app.root.with_name("moved")))
    (home / "ran").unlink(missing_ok=True)
    moved.commit({"a": "a"})
    assert (home / "ran").exists()


def test_a_hook_that_replaced_ours_is_never_overwritten(app):
    app.write({".git/hooks/pre-push": "#!/bin/sh\n# first\n"})
    app.ralph("hooks", "install")
    app.write({".git/hooks/pre-push": "#!/bin/sh\n# second\n"})
    assert "was replaced" in app.ralph("hooks", "uninstall", code=2)
    assert "first" in app.read(".git/hooks.before-ralph/pre-push") and "second" in app.read(
        ".git/hooks/pre-push"
    )


@pytest.mark.slow
@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_the_real_pre_commit_in_either_order(app, agent, origin, home, ours_first):
    app.commit({".pre-commit-config.yaml": VETO})
    steps = [lambda: app.ralph("hooks", "install"), lambda: pre_commit(app, "install", "-t", "pre-push")]
    for step in steps if ours_first else reversed(steps):
        step()
    assert app.json("hooks", "status")["installed"]
    run_some(app, *agent.flags)
    (home / "refuse").touch()
    with pytest.raises(AssertionError):
        app.git("push", "-q", "origin", "ralph/prd")
    assert not refs(origin, "refs/ralph")
    (home / "refuse").unlink()
    app.git("push", "-q", "origin", "ralph/prd")
    assert refs(origin, STATE) == refs(app, STATE)

    app.ralph("hooks", "uninstall")
    assert [p.name for p in (app.root / ".git/hooks").iterdir() if p.suffix != ".sample"] == ["pre-push"]
    assert "generated by pre-commit" in app.read(".git/hooks/pre-push")


@pytest.mark.slow
def test_offered_through_pre_commit(app, agent, origin, tmp_path, request, monkeypatch):
    source, root = Project.create(tmp_path / "source"), request.config.rootpath
    names = [".pre-commit-hooks.yaml", "hooks/common", *(f"hooks/{name}" for name in OURS)]
    revision = source.commit({name: (root / name).read_bytes() for name in names})
    ids = ", ".join(f"{{id: ralph-{id}}}" for id in ("trailer", "drive", "notes", "push", "close"))
    app.commit(
        {".pre-commit-config.yaml": f"repos:\n- {{repo: {source.root}, rev: '{revision}', hooks: [{ids}]}}\n"}
    )
    app.git("push", "-q")
    run_some(app, *agent.flags)
    pre_commit(app, "install", *(word for name in OURS for word in ("-t", name)))

    worktree = worktree_of(app)
    worktree.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01T00:00:00")
    assert "Iteration 1" in worktree.git("notes", "--ref=ralph", "show")
    monkeypatch.setenv("GIT_EDITOR", "perl -pi -e 's/^#Ralph/Ralph/; s/^/Two/ if $. == 1'")
    worktree.git("commit", "-q", "--allow-empty")
    assert app.trailers("Ralph-Task") == ["1", "2"]
    worktree.git("push", "-q", "origin", "ralph/prd")
    assert refs(origin, STATE) == refs(app, STATE)

    other = origin.clone("other")
    other.git("merge", "--squash", "origin/ralph/prd")
    other.git("commit", "-qm", "Squashed")
    other.git("push", "-q")
    app.git("pull", "-q")
    assert app.json("status")["state"] == "merged"

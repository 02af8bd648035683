import subprocess

import pytest

from gitralph.git import Change, Repo
from gitralph.git.workspace import Workspace
from tests.support import Project


@pytest.fixture
def space(project, tmp_path):
    head = project.commit({"a.txt": "a\n", "dir/b.txt": "b\n", ".gitignore": "*.log\n"})
    workspace = Workspace(Repo.discover(project.root), tmp_path / "slots" / "1")
    workspace.checkout(workspace.repo.objects.tree_of(head), head)
    return workspace


def changed(space):
    return [change.path for change in space.repo.objects.changes(space.tree, space.snapshot())]


def shell(space, script):
    return subprocess.run(["sh", "-ec", script], cwd=space.path, capture_output=True, text=True)


def test_a_snapshot_has_the_files_whatever_git_commands_ran(space):
    done = shell(
        space,
        "git checkout -qb other; echo x > new; git add new; git commit -qm own; rm dir/b.txt;"
        "git update-index --assume-unchanged a.txt; echo b > a.txt; git init -q sub; echo s > sub/s",
    )
    assert done.returncode == 0, done.stderr
    assert changed(space) == ["a.txt", "dir/b.txt", "new", "sub/s"]


def test_caches_are_left_out_and_strays_do_not_outlive_a_checkout(space, project):
    shell(
        space,
        "mkdir __pycache__ out node_modules; touch __pycache__/x out/CACHEDIR.TAG out/y node_modules/z a.log",
    )
    assert changed(space) == []
    space.checkout(space.tree, project.git("rev-parse", "HEAD"))
    assert sorted(p.name for p in space.path.iterdir()) == [
        ".git",
        ".gitignore",
        "a.txt",
        "dir",
        "node_modules",
    ]


def test_git_commands_inside_cannot_change_the_users_refs_config_or_remotes(project, tmp_path):
    remote = Project.create(tmp_path / "remote", "--bare")
    head = project.commit({"a.txt": "a\n"})
    project.git("remote", "add", "origin", remote.root)
    project.git("remote", "add", "other", remote.root)
    project.git("config", "remote.other.pushurl", remote.root)
    space = Workspace(Repo.discover(project.root), tmp_path / "slot")
    space.checkout(space.repo.objects.tree_of(head), head)
    before = project.git("for-each-ref"), project.read(".git/config")
    shell(space, "git commit -q --allow-empty -m x; git branch -f main; git tag t; git config a.b c")
    for target in ("origin", "other", remote.root):
        assert shell(space, f"git push --no-verify {target} HEAD:refs/heads/x").returncode != 0
    assert (project.git("for-each-ref"), project.read(".git/config")) == before
    assert remote.git("for-each-ref") == ""


def test_an_overlay_is_shown_and_stays_out_of_the_snapshot_until_edited(space, project):
    space.overlay = [Change("PRD.md", None, space.repo.objects.write_blob(b"tasks\n"))]
    space.checkout(space.tree, project.git("rev-parse", "HEAD"))
    assert (space.path / "PRD.md").read_text() == "tasks\n"
    assert changed(space) == []
    shell(space, "echo more >> PRD.md")
    assert changed(space) == ["PRD.md"]


def test_a_file_and_a_folder_can_trade_places(space):
    shell(space, "rm -r a.txt dir; mkdir a.txt; echo x > a.txt/x; echo y > dir")
    assert changed(space) == ["a.txt", "a.txt/x", "dir", "dir/b.txt"]


def test_submodules_are_checked_out_from_the_users_copy(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit({"lib.txt": "lib\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    head = project.commit({"a.txt": "a\n"})
    library.root.rename(tmp_path / "gone")
    space = Workspace(Repo.discover(project.root), tmp_path / "slot")
    space.checkout(space.repo.objects.tree_of(head), head)
    assert (space.path / "lib" / "lib.txt").read_text() == "lib\n"
    assert changed(space) == []

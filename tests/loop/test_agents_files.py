"""Whatever an agent leaves in its folder is either taken, or named as not taken."""

import pytest


@pytest.fixture
def app(app):
    app.commit({"PRD.md": "- [ ] Add one\n", "conf/a": "tracked\n", ".gitignore": "lib/\ndist/\n*.json\n"})
    return app


def test_a_folder_may_become_a_link_and_nothing_is_touched_through_it(app, agent, tmp_path):
    secret, outside = "sk-9fQ2xLw81ZkPq7Vb3Tn6", tmp_path / "outside"
    outside.mkdir()
    (outside / "a").write_text(secret)
    agent.does(f"work; rm -r conf; ln -s {outside} conf")
    app.ralph("start", *agent.flags, env={"MY_API_KEY": secret})
    assert (app.root / "conf").readlink() == outside
    assert (outside / "a").read_text() == secret


def test_a_file_that_git_cannot_hold_fails_the_attempt_and_not_the_session(app, agent):
    agent.does('work; test "$RALPH_ATTEMPT" = 2 || { rm conf/a; mkfifo conf/a; }')
    assert "conf/a is not a regular file" in app.ralph("start", *agent.flags)
    assert (agent.calls, app.read("conf/a")) == (["implement 1 1", "implement 1 2"], "tracked\n")


def test_what_is_ignored_or_discarded_is_named(app, agent):
    agent.does("work; mkdir lib dist; touch lib/a.py dist/a.js schema.json; echo Usage >> PRD.md")
    output = app.ralph("start", *agent.flags)
    assert "Left out, as git ignores them: lib/, schema.json\n" in output
    assert "Discarded, as it may not change them: PRD.md\n" in output


def test_a_ticked_box_is_not_worth_a_word(app, agent):
    agent.does("work; echo '- [x] Add one' > PRD.md")
    assert "Discarded" not in app.ralph("start", *agent.flags)


def test_a_script_stays_executable_when_its_secret_is_blanked(app, agent):
    agent.does('work; test "$RALPH_ATTEMPT" = 2 || { echo "key=$MY_API_KEY" > run.sh; chmod +x run.sh; }')
    app.ralph("start", *agent.flags, env={"MY_API_KEY": "sk-9fQ2xLw81ZkPq7Vb3Tn6"})
    assert app.git("ls-tree", "main", "run.sh").startswith("100755")


def tracked_by_the_merge(app):
    return app.git(
        "diff", "--name-status", "--no-renames", "main~", "main", "--", ":!PRD.md", ":!*.sh"
    ).splitlines()


@pytest.mark.parametrize(
    ("script", "changed"),
    [
        ("echo secret > key.json; git add -f .", []),
        ("mkdir lib; echo secret > lib/key; git add -f lib", []),
        ("git mv conf/a conf/b", ["D\tconf/a", "A\tconf/b"]),
        ("touch .env; git add -A; echo .env >> .gitignore", ["M\t.gitignore"]),
        ("git rm -qr --cached .; git add .", []),
        ("git mv conf lib; echo more >> lib/a; git add -u", ["D\tconf/a", "A\tlib/a"]),
    ],
)
def test_an_ignored_file_is_tracked_afterwards_only_if_it_was_before(app, agent, script, changed):
    app.write({".git/info/exclude": "conf/\n"})
    agent.does(f"work; {script}")
    app.ralph("start", *agent.flags)
    assert tracked_by_the_merge(app) == changed


def test_an_included_file_or_litter_never_passes_for_a_moved_one(app, agent):
    app.write({"own/a": "mine\n", ".worktreeinclude": "own/a\n", ".git/info/exclude": "own/\n"})
    agent.does("work; mkdir node_modules; git mv conf/a node_modules; git add -f own/a; git commit -qm mine")
    app.ralph("start", *agent.flags)
    assert tracked_by_the_merge(app) == ["D\tconf/a"]


@pytest.mark.parametrize("finish", ["merge", "apply"])
def test_a_file_that_is_no_longer_tracked_stays_in_the_users_checkout(app, agent, finish):
    (app.root / "conf/a").chmod(0o600)
    agent.does("work; echo conf/a >> .gitignore; git rm -q --cached conf/a")
    assert "No longer tracked: conf/a\n" in app.ralph("start", *agent.flags, "--finish", finish)
    assert (app.git("ls-files", "conf"), app.read("conf/a")) == ("", "tracked\n")
    assert (app.root / "conf/a").stat().st_mode & 0o777 == 0o600

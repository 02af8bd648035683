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


def test_the_agents_word_on_what_git_tracks_is_kept(app, agent):
    app.commit({"PRD.md": "- [ ] Add one\n- [ ] Add two\n", ".gitignore": ".env*\nlib/\n"})
    app.write({".env": "mine\n", ".worktreeinclude": ".env\n"})
    agent.does("""
        work; test "$RALPH_TASK" = 1 || exec test -f lib/kept.sh -a ! -e conf/a -a ! -e lib/other
        mkdir lib node_modules; touch .env.example .env.local lib/kept.sh lib/other node_modules/a
        git add -f .env .env.example lib/kept.sh node_modules
        echo conf/a >> .gitignore; git rm -q --cached conf/a; git commit -qm mine
    """)
    assert "Left out, as git ignores them: .env.local, lib/other\n" in app.ralph("start", *agent.flags)
    changed = app.git(
        "diff", "--name-status", "--no-renames", "main~", "--", ".env*", "lib", "conf", "node_modules"
    )
    assert changed.splitlines() == ["A\t.env.example", "D\tconf/a", "A\tlib/kept.sh"]

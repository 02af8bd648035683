import json
import shutil
import subprocess
import sys

import pytest

from tests.support import Project
from tests.views.sessions import write_session

SETTINGS = 'agent_cmd = "my-agent --token hunter2"\ntest_cmd = "sh check.sh"\njobs = 2\n'
WORK = [({"one.txt": b"1\n"}, {}), ({"two.txt": b"2\n"}, {})]
PINNED = {"agent_cmd": "true", "test_cmd": "sh check.sh"}


def examine(project, *flags, code=0, env=None):
    """The last check of each topic."""
    answer = json.loads(project.ralph("doctor", "--json", *flags, code=code, env=env))
    assert answer["ok"] == (code == 0)
    assert all(check["remedy"] for check in answer["checks"] if check["status"] in ("warn", "fail"))
    return {check["topic"]: check for check in answer["checks"]}


def troubled(checks):
    return {topic for topic, check in checks.items() if check["status"] in ("warn", "fail")} - {
        "sandbox",
        "storage",
    }


def test_outside_a_repository_it_checks_the_machine(home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    output = Project(home).ralph("doctor", code=1)
    assert "ok    git       git version" in output and "Not in a checkout" in output
    assert "git config --global user.name" in output and "npm install -g" in output
    assert "Found 2 problems" in output


def test_without_git(home):
    argv = [sys.executable, "-m", "gitralph", "doctor", "--report"]
    done = subprocess.run(argv, env={"PATH": str(home), "HOME": str(home)}, capture_output=True, text=True)
    assert done.returncode == 1 and "git is not on PATH" in done.stdout


def test_a_missing_login_fails_only_for_the_engine_in_use(app, install):
    for name in ("claude", "codex"):
        install(name, '[ "$1" = --version ] && echo 2.1.0')
    app.write({".gitralph/config.toml": 'test_cmd = "sh check.sh"\nsandbox = false\nengine = "codex"\n'})
    checks = examine(app, code=1)
    assert [checks[name]["status"] for name in ("claude", "codex", "gemini", "sandbox")] == [
        "warn",
        "fail",
        "note",
        "warn",
    ]
    assert checks["codex"]["text"] == "2.1.0, not logged in"


def test_bad_settings_and_a_missing_gate_are_both_found(app):
    app.write({".gitralph/config.toml": "jobz = 2\n"})
    checks = examine(app, code=1)
    assert troubled(checks) == {"settings", "agent", "gates"}
    assert "`jobs`" in checks["settings"]["remedy"] and "--test-cmd" in checks["gates"]["remedy"]


def test_gates_run_on_request_and_leave_nothing(app, home):
    app.write({".gitralph/config.toml": SETTINGS})
    assert "they pass" in examine(app, "--run-gates")["gates"]["text"]
    app.commit({"tests/test_bad.sh": "false\n"})
    assert examine(app)["gates"]["status"] == "note"
    assert "FAILED tests/test_bad.sh" in examine(app, "--run-gates", code=1)["gates"]["detail"]
    assert not any(home.glob(".local/state/gitralph/*")) and app.git("for-each-ref", "refs/ralph") == ""


def test_each_remedy_mends_the_session(app):
    address = write_session(app, WORK, settings=PINNED | {"finish": "keep"})
    app.write({"PRD.md": None})
    assert troubled(examine(app)) == set()
    app.git("update-ref", "-d", address.pin(1))
    app.git("update-ref", "-d", "refs/notes/ralph")
    app.git("-C", address.worktree, "switch", "--detach")
    (lock := app.root / ".git/refs/ralph/prd/state.lock").touch()
    refs = app.git("for-each-ref")
    checks = examine(app)
    assert troubled(checks) == {"pins", "notes", "locks", "worktree"}
    assert app.git("for-each-ref") == refs and lock.exists()
    for topic in ("pins", "worktree"):
        subprocess.run(checks[topic]["remedy"], shell=True, cwd=app.root, check=True)
    assert troubled(examine(app)) == {"notes", "locks"}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("update-ref refs/ralph/prd/state main", "state.json is damaged"),
        ("update-ref -d refs/heads/ralph/prd", "ralph/prd is gone"),
    ],
)
def test_a_damaged_session_is_named(app, damage, words):
    app.write({".gitralph/config.toml": SETTINGS})
    shutil.rmtree(write_session(app, WORK).worktree)
    app.git(*damage.split())
    assert words in examine(app, code=1)["session"]["text"]


def test_the_report_holds_nothing_of_the_users(app, tmp_path):
    app.commit({".gitralph/config.toml": SETTINGS, "tests/test_bad.sh": "echo trade secret; false\n"})
    secret = "sk-4f9a8b7c6d5e4f3a2b1c"
    settings = {
        "agent_cmd": "my-agent --token hunter2",
        "test_cmd": "sh check.sh",
        "jobs": 2,
        "model": secret,
    }
    address = write_session(app, WORK, name="acme-merger", settings=settings)
    app.git("-C", address.worktree, "switch", "--detach")
    report = app.ralph("doctor", "--report", "--run-gates", code=1, env={"MY_API_KEY": secret})
    private = (
        secret,
        str(tmp_path),
        "project-",
        "acme",
        "hunter2",
        "check.sh",
        "trade secret",
        "test@example.com",
    )
    assert [words for words in private if words in report] == []
    assert all(words in report for words in ("git ralph 0.", "jobs = 2", "they fail", "ralph/<session>"))


def test_nothing_of_a_fetched_session_runs_without_consent(app, install, tmp_path):
    install("theirs", f"touch {tmp_path}/ran")
    app.write({".gitralph/config.toml": SETTINGS})
    settings = {"engines": {"claude": {"path": "theirs"}}, "test_cmd": "theirs", "sandbox": False}
    write_session(app, WORK, settings=settings, fetched=True)
    assert troubled(examine(app, "--run-gates")) == {"consent"}
    assert not (tmp_path / "ran").exists()

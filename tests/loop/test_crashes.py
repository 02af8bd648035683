"""However the runner ends, nothing keeps running and nothing is lost."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.agent import FILES
from tests.support import Project, ended, wait_until

# Git runs this at every ref write. At the chosen one it kills the runner, and with it git in mid-write.
KILLER = """#!/bin/sh
cat > /dev/null
test "$1" = {phase} || exit 0
echo >> {folder}/writes
test "$(wc -l < {folder}/writes)" -eq {at} || exit 0
kill -9 "$(cat {folder}/ralph/prd.pid)" $PPID
"""
SPAWNS_A_DAEMON = """
    if test "$RALPH_ITERATION" = 2; then
        echo half > half.sh
        perl -MPOSIX -e 'setsid; sleep 300' "$LOGS" > /dev/null 2>&1 &
        hold two
    fi
    work
"""


def survivors(agent):
    everyone = psutil.process_iter(["cmdline", "status"])
    mine = (p for p in everyone if str(agent.folder) in " ".join(p.info["cmdline"] or []))
    return [p for p in mine if p.info["status"] != psutil.STATUS_ZOMBIE]


def assert_sound(project, tasks):
    assert project.json("status")["state"] == "merged"
    passed = [entry["task"] for entry in project.json("log") if entry["result"] == "passed"]
    assert sorted(passed) == tasks
    assert project.git("rev-list", "--count", "main") == "2"
    assert project.read("PRD.md").count("[x]") == len(tasks)
    assert project.git("status", "--porcelain") == ""
    assert project.git("fsck", "--strict", "--no-dangling") == ""
    notes = project.git("log", "--notes=ralph", "main~..ralph/prd").count("Notes (ralph)")
    assert notes == len(project.trailers("Ralph-Iteration"))


@pytest.mark.parametrize(
    ("number", "flags"),
    [
        (signal.SIGINT, []),
        (signal.SIGKILL, ["--no-sandbox"]),
        pytest.param(signal.SIGKILL, [], marks=pytest.mark.slow),
        pytest.param(signal.SIGTERM, ["--no-sandbox"], marks=pytest.mark.slow),
        pytest.param(signal.SIGHUP, ["--no-sandbox"], marks=pytest.mark.slow),
    ],
)
def test_a_signal_leaves_no_process_and_keeps_half_made_work(app, agent, number, flags):
    agent.does(SPAWNS_A_DAEMON)
    runner = app.spawn("start", *agent.flags, *flags)
    wait_until(lambda: agent.is_at("two"))
    runner.send_signal(number)
    ended(runner, -number if number == signal.SIGKILL else 130)
    if number != signal.SIGKILL:
        assert survivors(agent) == []
    app.git("gc", "-q", "--prune=now")
    app.ralph("start")
    assert survivors(agent) == []
    assert agent.calls == ["implement 1 1", "implement 2 1", "implement 2 1", "implement 3 1"]
    assert app.git("show", "ralph/prd/attempts/2:half.sh") == "half"
    assert app.read("half.sh") == "half\n"
    assert_sound(app, ["1", "2", "3"])


@pytest.mark.slow
@pytest.mark.parametrize("phase", ["prepared", "committed"])
def test_a_kill_at_every_write(tmp_path, agent, phase):
    for at in range(1, 100):
        project = Project.create(tmp_path / f"project-{at}")
        project.commit({**FILES, "PRD.md": "- [ ] Add one\n- [ ] Add two\n"})
        git_dir = project.root / ".git"
        project.write({".git/hooks/reference-transaction": KILLER.format(phase=phase, folder=git_dir, at=at)})
        runner = project.spawn("start", *agent.flags)
        output = runner.communicate()[0]
        if runner.returncode == 0:
            break
        assert runner.returncode == -signal.SIGKILL, output
        for lock in git_dir.rglob("*.lock"):
            os.utime(lock, (0, 0))  # spares the wait for them to grow stale
        project.git(
            "-c",
            "gc.packRefs=false",
            "-c",
            "gc.reflogExpire=never",
            "-c",
            "gc.reflogExpireUnreachable=never",
            "gc",
            "-q",
            "--prune=now",
        )
        # Git's locks in the user's own checkout are the user's to remove.
        for name in ("HEAD.lock", "ORIG_HEAD.lock", "refs/heads/main.lock"):
            (git_dir / name).unlink(missing_ok=True)
        pinned = project.git(
            "log", "--format=%(trailers:key=Ralph-Task,valueonly)", "--glob=refs/ralph/prd/iterations", "main"
        ).split()
        calls = len(agent.calls)
        project.ralph("start", *agent.flags)
        assert not set(agent.tasks[calls:]) & set(pinned), at
        assert_sound(project, ["1", "2"])
    assert 15 < at < 99


def test_deleted_folders_and_stale_locks(app, agent, home):
    app.ralph("start", *agent.flags, "--max-iterations", 1, code=1)
    shutil.rmtree(home / ".local/state/gitralph")
    app.ralph("start", code=1)
    for name in ("refs/heads/ralph/prd", "refs/ralph/prd/state", "refs/notes/ralph"):
        app.write({f".git/{name}.lock": ""})
    (next((app.root / ".git/worktrees").iterdir()) / "index.lock").touch()
    assert "stays as it is" not in app.ralph("start")
    assert agent.tasks == ["1", "2", "3"]
    assert_sound(app, ["1", "2", "3"])


@pytest.mark.slow
@pytest.mark.parametrize("spare_kb", [0, 8, 24, 48, 80, 120])
def test_a_full_disk(tmp_path, agent, spare_kb):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        project = Project.create(disk / "project")
        project.commit({**FILES, "PRD.md": "- [ ] Add one\n- [ ] Add two\n"})
        state = {"XDG_STATE_HOME": str(disk / "state")}
        agent.does('work; hold "$RALPH_ITERATION"')
        runner = project.spawn("start", *agent.flags, env=state)
        wait_until(lambda: agent.is_at("1"))
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - spare_kb * 1024))
        for number in range(1, 9):
            agent.release(str(number))
        assert "error: " in ended(runner, 2)
        (disk / "filler").unlink()
        project.ralph("start", env=state)
        assert_sound(project, ["1", "2"])
    finally:
        subprocess.run(["umount", "-l", disk], check=True)


def stand_in(app, agent, engine):
    app.commit({"PRD.md": "- [ ] Add one\n", ".gitralph/config.toml": agent.as_engine(engine)})
    return ["--engine", engine, "--no-sandbox"]


def test_a_kill_during_the_checks_loses_no_spend(app, agent):
    agent.does("""work; echo '{"type": "result", "total_cost_usd": 1.5}'""")
    flags, waiting = stand_in(app, agent, "claude"), agent.folder / "waiting"
    gate = f"if test -e feature1.sh && mkdir {waiting}; then sleep 300; fi; sh check.sh"
    run = app.spawn("start", *flags, "--test-cmd", gate)
    wait_until(waiting.exists)
    run.kill()
    run.wait()
    app.ralph("start")
    assert [entry["spend"]["cost_usd"] for entry in app.json("log")] == [1.5, 1.5]
    assert app.json("status")["cost_usd"] == 3


def test_a_kill_leaves_no_borrowed_settings_in_the_work(app, agent):
    agent.does("""
        work; test "$RALPH_ITERATION" = 2 || { echo half > half.sh; hold one; }
        echo '{"type": "result", "status": "success", "stats": {"total_tokens": 1}}'
    """)
    run = app.spawn("start", *stand_in(app, agent, "gemini"), "--effort", "low", "--test-cmd", "sh check.sh")
    wait_until(lambda: agent.is_at("one"))
    run.kill()
    run.wait()
    app.ralph("start")
    assert app.read("half.sh") == "half\n"
    assert not (app.root / ".gemini").exists()

import os
import signal
import subprocess
import sys
import threading
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from gitralph.errors import Interrupted
from gitralph.process import Supervision, child_env, detach, output, reap, run

# Leaves an orphan in a session of its own, holding stdout, and returns once that is running.
STRAY = """
import subprocess, sys
sys.stdin.read()
hide = "bare" in sys.argv and sys.platform == "linux"
argv = ["/bin/sh", "-c", "sleep 600; : " + sys.argv[1]]
subprocess.Popen(argv, start_new_session=True, env={} if hide else None)
"""


@pytest.fixture(params=["plain", "sandboxed"])
def either(request):
    return request.getfixturevalue("sandbox") if request.param == "sandboxed" else None


@pytest.fixture
def stray(workspace):
    class Stray:
        tag = uuid.uuid4().hex
        command = f"{sys.executable} -S {workspace}/stray.py {tag}"

        def alive(self):
            return [
                p
                for p in psutil.process_iter(["cmdline"])
                if f"sleep 600; : {self.tag}" in (p.info["cmdline"] or [])
            ]

    (workspace / "stray.py").write_text(STRAY)
    return Stray()


def test_exit_streams_and_log(sh, either, tmp_path):
    lines, log = [], tmp_path / "logs/run.log"
    done = sh("cat; echo err >&2; exit 3", sandbox=either, stdin=b"a\n\nb\xff", log=log, on_line=lines.append)
    assert (done.code, done.ok, done.timed_out) == (3, False, False)
    assert lines == [b"a", b"", b"b\xff"]
    assert "err\n" in done.tail and "b\ufffd" in done.tail
    assert sh("echo again", log=log).ok
    assert b"err\n" in log.read_bytes() and log.read_bytes().endswith(b"again\n")


def test_large_input_whether_read_or_not(sh):
    chunks = []
    sh("cat", stdin=b"x" * 3_000_000, on_stdout=chunks.append)
    assert len(b"".join(chunks)) == 3_000_000
    assert sh("true", stdin=b"x" * 3_000_000).ok


def test_a_flood_without_newlines_takes_bounded_memory_and_disk(sh, tmp_path):
    sizes, log = [], tmp_path / "log"
    tracemalloc.start()
    flood = "printf first; dd if=/dev/zero bs=1048576 count=300 2>/dev/null; printf last"
    done = sh(flood, log=log, on_line=lambda line: sizes.append(len(line)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 << 20 and sizes == [output.LINE_BYTES]
    assert done.tail.endswith("last") and len(done.tail) == output.TAIL_BYTES
    kept = log.read_bytes()
    assert kept.startswith(b"first") and kept.endswith(b"last") and b"bytes left out" in kept
    assert len(kept) < 21 << 20


def test_a_missing_program_is_an_exit_code(workspace):
    done = run(
        ["/no/such"], cwd=workspace, env={}, supervision=Supervision("x", threading.Event()), timeout=None
    )
    assert done.code == 127 and "/no/such" in done.tail


@pytest.mark.parametrize("how", ["", "bare"])
def test_a_normal_exit_ends_strays(sh, either, stray, how):
    assert sh(f"{stray.command} {how}", sandbox=either).ok
    assert not stray.alive()


def test_a_timeout_ends_strays(sh, either, stray):
    done = sh(f"{stray.command}; sleep 600", sandbox=either, timeout=0.3)
    assert done.timed_out and not done.ok and not stray.alive()


def test_cancelling_ends_strays(sh, either, stray):
    cancel = threading.Event()
    with pytest.raises(Interrupted):
        sh(
            f"{stray.command}; echo up; sleep 600",
            sandbox=either,
            cancel=cancel,
            on_line=lambda _: cancel.set(),
        )
    assert not stray.alive()


def test_nothing_starts_once_cancelled(sh, workspace):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Interrupted):
        sh("touch ran", cancel=cancel)
    assert not (workspace / "ran").exists()


def test_a_failing_callback_ends_strays(sh, stray):
    with pytest.raises(ZeroDivisionError):
        sh(f"{stray.command}; echo up; sleep 600", on_line=lambda _: 1 / 0)
    assert not stray.alive()


def test_a_stopped_process_gets_its_last_words(sh, either):
    script = "trap 'echo bye; exit 5' USR1; echo up; while :; do sleep 0.05; done"
    done = sh(script, sandbox=either, on_line=lambda line: line == b"up", stop_signal=signal.SIGUSR1)
    assert (done.code, done.timed_out) == (5, False) and "bye" in done.tail


def test_a_process_that_ignores_signals_is_killed(sh, monkeypatch):
    monkeypatch.setattr("gitralph.process.supervisor._GRACE_SECONDS", 0.05)
    monkeypatch.setattr("gitralph.process.tree._TERM_SECONDS", 0.05)
    assert sh("trap '' TERM; echo up; sleep 600", on_line=lambda _: True).code == 128 + signal.SIGKILL


def test_one_runs_end_spares_another_of_the_same_owner(sh, stray):
    started, go, cancel = threading.Event(), threading.Event(), threading.Event()

    def second():
        go.wait(30)
        sh(f"{stray.command}; echo up; sleep 600", cancel=cancel, on_line=lambda _: started.set())

    with ThreadPoolExecutor() as pool:
        other = pool.submit(second)
        sh("echo up; sleep 600", on_line=lambda _: go.set() or started.wait(30))
        survivors = stray.alive()
        cancel.set()
    assert survivors and isinstance(other.exception(), Interrupted)


def killed_runner(workspace, command, sandboxed):
    runner = f"""
import os, pathlib, threading
from gitralph.process import *
cwd = pathlib.Path.cwd()
supervision = Supervision(str(cwd), threading.Event(), Sandbox((cwd,)) if {sandboxed} else None)
run(shell({command + "; echo up; sleep 600"!r}), cwd=cwd, env=child_env(), supervision=supervision,
    timeout=None, on_line=lambda _: os.kill(os.getpid(), 9))
"""
    assert subprocess.run([sys.executable, "-c", runner], cwd=workspace).returncode == -9


def test_reap_ends_only_what_that_owner_left(workspace, stray):
    killed_runner(workspace, f"{stray.command} bare", sandboxed=False)
    assert reap("another session") == 0 and stray.alive()
    assert reap(str(workspace)) >= 2 and not stray.alive()
    assert reap(str(workspace)) == 0


def test_a_sandbox_dies_with_its_runner(workspace, sandbox, stray):
    killed_runner(workspace, stray.command, sandboxed=True)
    psutil.wait_procs(stray.alive(), timeout=30)
    assert not stray.alive()


def test_detach(workspace):
    log = workspace / "logs/out"
    pid = detach(
        [sys.executable, "-Sc", "import os; print(os.getsid(0), os.getcwd())"], cwd=workspace, log=log
    )
    while psutil.pid_exists(pid):
        os.sched_yield()
    assert log.read_text().split() == [str(pid), str(workspace.resolve())]


def test_child_env(monkeypatch):
    dropped = [
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_EXEC_PATH",
        "GIT_PREFIX",
        "PWD",
        "CLAUDECODE",
        "CODEX_THREAD_ID",
    ]
    kept = [
        "GIT_AUTHOR_NAME",
        "GIT_CONFIG_GLOBAL",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "OPENCODE_CONFIG",
        "CODEX_HOME",
    ]
    for name in dropped + kept:
        monkeypatch.setenv(name, "1")
    assert [name for name in dropped + kept if name in child_env()] == kept


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the mark is only in the environment")
def test_a_stray_that_a_shell_starts_at_once_is_ended(sh, stray):
    for _ in range(20):
        assert sh(f"env -i setsid /bin/sh -c 'sleep 600; : {stray.tag}' > /dev/null 2>&1 &").ok
    assert not stray.alive()

"""Running one command to its end, and leaving nothing of it behind."""

import math
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from gitralph.errors import Interrupted
from gitralph.process.output import TAIL_BYTES, Lines, Log, Tail
from gitralph.process.sandbox import Sandbox
from gitralph.process.tree import MARK_VARIABLE, Tree, new_mark

_SHELL = ["/bin/sh", "-c"]
_CHUNK_BYTES = 64 << 10
_CANCEL_CHECK_SECONDS = 0.1
_GRACE_SECONDS = 2.0
_LAST_READS = 32  # more than a full pipe, but an end to a writer that could not be killed

# Takes a chunk of output, or an empty one at the end; True asks to end the process.
_Sink = Callable[[bytes], bool | None]


@dataclass(frozen=True)
class Supervision:
    """`owner` names the session for `reap`, so it must differ between repositories too."""

    owner: str
    cancel: threading.Event
    sandbox: Sandbox | None = None


@dataclass(frozen=True)
class Exit:
    """`code` is as a shell gives it: 128 plus the number of a signal, 127 for a missing program."""

    code: int
    timed_out: bool
    seconds: float
    tail: str

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


def shell(command: str) -> list[str]:
    return [*_SHELL, command]


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    supervision: Supervision,
    timeout: float | None,
    stdin: bytes = b"",
    log: Path | None = None,
    on_line: Callable[[bytes], bool | None] | None = None,
    on_stdout: _Sink | None = None,
    on_stderr: _Sink | None = None,
    stop_signal: signal.Signals = signal.SIGTERM,
) -> Exit:
    """Run `argv`, appending both streams to `log`. Raises Interrupted if it was cancelled.

    `on_line` gets the lines of stdout; `on_stdout` and `on_stderr` get chunks, then an empty one. Each may
    return True to end the process, which gets `stop_signal` and a moment to say its last words.
    """
    if supervision.cancel.is_set():
        raise Interrupted
    started = time.monotonic()
    if sandbox := supervision.sandbox:
        argv, env = sandbox.wrap(argv, cwd), sandbox.environment(env)
    elif list(argv[:2]) == _SHELL:  # it could fork before it has its mark, so it waits for a first line
        argv, stdin = [*_SHELL, f"read -r _; {argv[2]}", *argv[3:]], b"\n" + stdin
    mark, tail = new_mark(supervision.owner), Tail(TAIL_BYTES)
    with ExitStack() as stack:
        both: list[_Sink] = [tail.add]
        if log:
            both.append(stack.enter_context(closing(Log(log))).add)
        out = [sink for sink in (*both, on_line and Lines(on_line).add, on_stdout) if sink]
        err = [sink for sink in (*both, on_stderr) if sink]
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, MARK_VARIABLE: str(mark)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return Exit(code, False, time.monotonic() - started, f"Could not start {argv[0]}: {error}")
        stack.enter_context(child)
        tree = Tree(child.pid, mark)
        try:
            pipes = stack.enter_context(closing(_Pipes(child, stdin, out, err)))
            deadline = math.inf if timeout is None else started + timeout
            pipes.pump(deadline, lambda: pipes.asked_to_stop or supervision.cancel.is_set())
            timed_out = not pipes.exited and time.monotonic() >= deadline
            if not pipes.exited:
                # Bubblewrap would take everything down with it at once.
                tree.signal(stop_signal, spare_root=sandbox is not None)
                pipes.pump(time.monotonic() + _GRACE_SECONDS, lambda: False)
        finally:
            tree.end()
        pipes.drain()
    if supervision.cancel.is_set():
        raise Interrupted
    code = child.returncode if child.returncode >= 0 else 128 - child.returncode
    return Exit(code, timed_out, time.monotonic() - started, tail.value().decode(errors="replace"))


def detach(argv: Sequence[str], *, cwd: Path, log: Path) -> int:
    """Start `argv` so that it outlives this process and its terminal, and return its id."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    threading.Thread(target=child.wait, daemon=True).start()  # no zombie, if it ends before we do
    return child.pid


class _Pipes:
    """Feeds and drains a child. Its exit ends the wait, since others may keep its pipes open."""

    def __init__(
        self, child: "subprocess.Popen[bytes]", stdin: bytes, out: list[_Sink], err: list[_Sink]
    ) -> None:
        self.exited = self.asked_to_stop = False
        self._stdin, stdout, stderr = cast(list[IO[bytes]], [child.stdin, child.stdout, child.stderr])
        self._unsent = memoryview(stdin)
        self._sinks = {stdout.fileno(): out, stderr.fileno(): err}
        self._exit, exit_writer = os.pipe()
        self._selector = selectors.PollSelector()
        os.set_blocking(self._stdin.fileno(), False)
        self._selector.register(self._stdin, selectors.EVENT_WRITE)
        for descriptor in (*self._sinks, self._exit):
            self._selector.register(descriptor, selectors.EVENT_READ)

        def announce_exit() -> None:
            child.wait()
            os.close(exit_writer)

        threading.Thread(target=announce_exit, daemon=True).start()

    def pump(self, deadline: float, enough: Callable[[], bool]) -> None:
        while not self.exited and not enough() and (left := deadline - time.monotonic()) > 0:
            self._step(min(left, _CANCEL_CHECK_SECONDS))

    def drain(self) -> None:
        for _ in range(_LAST_READS):
            if not self._step(0):
                break
        for descriptor in list(self._sinks):
            self._deliver(descriptor, b"")

    def close(self) -> None:
        self._selector.close()
        os.close(self._exit)

    def _step(self, seconds: float) -> bool:
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if key.fd == self._exit:
                self.exited = True
                self._selector.unregister(key.fd)
            elif key.fd in self._sinks:
                self._deliver(key.fd, os.read(key.fd, _CHUNK_BYTES))
            else:
                self._feed(key.fd)
        return bool(ready)

    def _deliver(self, descriptor: int, chunk: bytes) -> None:
        for sink in self._sinks[descriptor]:
            if sink(chunk):
                self.asked_to_stop = True
        if not chunk:
            self._selector.unregister(descriptor)
            del self._sinks[descriptor]

    def _feed(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK_BYTES]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._selector.unregister(descriptor)
            self._stdin.close()

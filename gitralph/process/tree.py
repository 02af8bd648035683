"""Finding and ending every process that a command started.

Agent CLIs start their children in new sessions, so a process group is not enough. Each command gets a
mark that its descendants inherit: in the environment and, on Linux, as the value of a resource limit
that nothing reaches, which also survives `env -i` and daemons that overwrite their environment.
"""

import os
import re
import resource
import select
import signal
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MARK_VARIABLE = "RALPH_PROCESS"
_MARK_ENTRY = re.compile(rb"(?:^|\0)%b=(\d{1,20})\0" % MARK_VARIABLE.encode())
_RUN_BITS = 24
_TERM_SECONDS = 1.0
_KILL_SECONDS = 5.0
_NO_WRAP_SECONDS = 2.0  # too short for process ids to come full circle


@dataclass(frozen=True)
class _Process:
    pid: int
    parent: int
    session: int
    marks: tuple[int, ...]


def new_mark(owner: str) -> int:
    return _owner_bits(owner) << _RUN_BITS | int.from_bytes(os.urandom(_RUN_BITS // 8))


def _owner_bits(owner: str) -> int:
    return 1 << 32 | zlib.crc32(os.fsencode(owner))


class Tree:
    """A command that was just started in a session of its own, with `mark` in its environment."""

    def __init__(self, root: int, mark: int) -> None:
        self._root, self._mark, self._started = root, mark, time.monotonic()
        if sys.platform == "linux":
            with suppress(OSError, ValueError):
                resource.prlimit(root, resource.RLIMIT_RTTIME, (mark, resource.RLIM_INFINITY))

    def signal(self, number: signal.Signals, *, spare_root: bool) -> None:
        _send((pid for pid in self._members() if not (spare_root and pid == self._root)), number)

    def end(self) -> None:
        _end(self._members)

    def _members(self) -> set[int]:
        young = time.monotonic() - self._started < _NO_WRAP_SECONDS
        return _family(
            _pids(since=self._root if young else None),
            lambda process: process.session == self._root or self._mark in process.marks,
        )


def reap(owner: str) -> int:
    """End what a killed runner left behind, and count it. Hold the session's lock while calling this."""
    bits = _owner_bits(owner)

    def owned(process: _Process) -> bool:
        return any(mark >> _RUN_BITS == bits for mark in process.marks)

    return _end(lambda: _family(_pids(since=None), owned))


def _end(find: Callable[[], set[int]]) -> int:
    """Ask, then insist. Looks again after each death, because the dying can still fork."""
    asked: set[int] = set()
    started = time.monotonic()
    while (alive := find()) and (waited := time.monotonic() - started) < _KILL_SECONDS:
        if waited < _TERM_SECONDS:
            _send(alive - asked, signal.SIGTERM)
        else:
            _send(alive, signal.SIGKILL)
        asked |= alive
        _await_exit(min(alive), 0.05)
    return len(asked)


def _send(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in sorted(pids):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _family(pids: Iterable[int], belongs: Callable[[_Process], bool]) -> set[int]:
    """The living among `pids` that belong, with their descendants."""
    others = [process for pid in pids if pid != os.getpid() and (process := _inspect(pid))]
    found = {process.pid for process in others if belongs(process)}
    while children := {process.pid for process in others if process.parent in found} - found:
        found |= children
    return found


if sys.platform == "linux":

    def _pids(since: int | None) -> Iterable[int]:
        if since is not None:
            with suppress(OSError):
                newest = int(Path("/proc/sys/kernel/ns_last_pid").read_bytes())
                if 0 <= newest - since < 500:
                    return range(since, newest + 1)
        return [int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()]

    def _inspect(pid: int) -> _Process | None:
        try:
            session = os.getsid(pid)
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        # A thread has an id like a process, but no exit signal.
        if len(fields) < 36 or fields[0] in b"ZX" or fields[35] == b"-1":
            return None
        marks = []
        with suppress(OSError):
            marks.append(resource.prlimit(pid, resource.RLIMIT_RTTIME)[0])
            marks += map(int, _MARK_ENTRY.findall(Path(f"/proc/{pid}/environ").read_bytes()))
        return _Process(pid, int(fields[1]), session, tuple(marks))

    def _await_exit(pid: int, seconds: float) -> None:
        try:
            handle = os.pidfd_open(pid)
        except ProcessLookupError:
            return
        except (OSError, AttributeError):  # an old kernel, or a Python built for one
            time.sleep(seconds / 10)
            return
        exited = select.poll()
        exited.register(handle)
        exited.poll(seconds * 1000)
        os.close(handle)

else:

    def _pids(since: int | None) -> Iterable[int]:
        import psutil

        lowest = since if since is not None and since < 90_000 else 0  # macOS starts again after 99,999
        return [pid for pid in psutil.pids() if pid >= lowest]

    def _inspect(pid: int) -> _Process | None:
        import psutil

        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            mark = process.environ().get(MARK_VARIABLE, "")
            return _Process(pid, process.ppid(), os.getsid(pid), (int(mark),) if mark.isdecimal() else ())
        except (psutil.Error, OSError):
            return None

    def _await_exit(pid: int, seconds: float) -> None:
        time.sleep(seconds / 10)

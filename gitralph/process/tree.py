"""Finding and ending every process that a command started.

Agent CLIs start their children in new sessions, so a process group is not enough. Each command gets a
mark that its descendants inherit: in the environment and, on Linux, as the value of a resource limit
that nothing reaches, which also survives `env -i` and daemons that overwrite their environment.
"""

import os
import resource
import signal
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MARK_VARIABLE = "RALPH_PROCESS"
_RUN_BITS = 24
_LOOKS = 4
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
            self._root if young else None,
            lambda process: process.session == self._root or self._mark in process.marks,
        )


def reap(owner: str) -> int:
    """End what a killed runner left behind, and count it. Hold the session's lock while calling this."""
    bits = _owner_bits(owner)

    def owned(process: _Process) -> bool:
        return any(mark >> _RUN_BITS == bits for mark in process.marks)

    return _end(lambda: _family(None, owned))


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
        time.sleep(min(0.001 + waited / 4, 0.05))
    return len(asked)


def _send(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in sorted(pids):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _family(since: int | None, belongs: Callable[[_Process], bool]) -> set[int]:
    """The living processes that belong, with their descendants."""
    others, seen = list[_Process](), set[int]()
    for _ in range(_LOOKS):  # one may fork and exit between the listing and our look at it
        if not (pids := set(_pids(since)) - seen):
            break
        others += filter(None, map(_inspect, pids))
        seen |= pids
    found = {process.pid for process in others if belongs(process)}
    while children := {process.pid for process in others if process.parent in found} - found:
        found |= children
    return found


def _pids(since: int | None) -> Iterable[int]:
    """All of them, or on Linux just those that were given out from `since` on."""
    with suppress(OSError):
        newest = int(Path("/proc/sys/kernel/ns_last_pid").read_bytes())
        if since is not None and 0 <= newest - since < 500:
            return range(since, newest + 1)
    import psutil

    return psutil.pids()


def _inspect(pid: int) -> _Process | None:
    try:
        session = os.getsid(pid)
    except OSError:
        return None
    if session == os.getsid(0):  # ourselves, our threads or our caller: a command gets a new session
        return None
    import psutil

    marks: list[int] = []
    try:
        process = psutil.Process(pid)
        if process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) or not psutil.pid_exists(pid):
            return None  # a thread has an id like a process, but does not count as one
        with suppress(psutil.AccessDenied):
            if sys.platform == "linux":
                marks.append(process.rlimit(psutil.RLIMIT_RTTIME)[0])
            if (mark := process.environ().get(MARK_VARIABLE, "")[:20]).isdecimal():
                marks.append(int(mark))
        return _Process(pid, process.ppid(), session, tuple(marks))
    except (psutil.Error, OSError):
        return None

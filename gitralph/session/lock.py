"""One runner per session. The kernel holds the lock, so a killed runner leaves none behind."""

import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from gitralph.errors import RalphError
from gitralph.files import locked
from gitralph.session.address import NOTES_REF, Address

STOP_SOON, STOP_NOW = signal.SIGUSR1, signal.SIGTERM
# A live git holds a ref's lock file for milliseconds.
_STALE_SECONDS = 2.0


def _take(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def runner_pid(address: Address) -> int | None:
    """The process that runs the session; 0 in the instant before it has written its id."""
    path = address.local_file("pid")
    if not path.exists():
        return None
    with path.open() as file:
        return None if _take(file, fcntl.LOCK_SH) else int(file.read() or 0)


def require_not_running(address: Address) -> None:
    if (pid := runner_pid(address)) is not None:
        raise RalphError(
            f"Session {address.name} is already running (process {pid}).",
            "Follow it with `git ralph watch`, or end it with `git ralph stop`.",
        )


def stop_runner(address: Address, how: signal.Signals, *, wait: bool) -> bool:
    """Signal the session's runner. False if there is none."""
    while (pid := runner_pid(address)) == 0:
        time.sleep(0.01)
    if pid is None:
        return False
    os.kill(pid, how)
    while wait and runner_pid(address) == pid:
        time.sleep(0.02)
    return True


@contextmanager
def runner_lock(address: Address) -> Iterator[None]:
    path = address.local_file("pid")
    path.parent.mkdir(exist_ok=True)
    with path.open("a+") as file:
        while not _take(file, fcntl.LOCK_EX):
            require_not_running(address)  # else it was only `runner_pid`, which holds the lock for an instant
        file.truncate(0)
        file.write(str(os.getpid()))
        file.flush()
        try:
            yield
        finally:
            file.truncate(0)


def branch_lock(address: Address) -> AbstractContextManager[None]:
    """Held while the branch and its worktree move, which a steering command may do during a run."""
    return locked(address.local_file("branch"))


def delivery_lock(address: Address) -> AbstractContextManager[None]:
    """Held while a session changes its base or the user's checkout, which all sessions share."""
    return locked(address.local_file("branch").with_name("delivery"))


def remove_stale(locks: list[Path]) -> None:
    """Delete those of git's lock files that nobody releases."""
    deadline = time.time() + _STALE_SECONDS
    for lock in locks:
        try:
            while time.time() < min(deadline, lock.stat().st_mtime + _STALE_SECONDS):
                time.sleep(0.05)
            lock.unlink()
        except (FileNotFoundError, NotADirectoryError):  # with reftable, refs/heads is a file
            continue


def ref_locks(address: Address) -> list[Path]:
    """The lock files that would keep the session's refs from moving."""
    common = address.repo.common_dir
    shared = [address.branch, NOTES_REF, "packed-refs", "reftable/tables.list"]
    own = (common / address.namespace).rglob("*.lock")
    return [*own, *(common / f"{name}.lock" for name in shared)]


def clear_stale_ref_locks(address: Address) -> None:
    remove_stale(ref_locks(address))

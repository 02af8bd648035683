"""Running a session in the background."""

import os
import sys
import time
from pathlib import Path

from gitralph import process
from gitralph.errors import ExitCode, RalphError
from gitralph.runner.events import Began, Ending, Suggestion
from gitralph.runner.starting import start as runner
from gitralph.runner.starting.opening import Opening
from gitralph.session.lock import require_not_running
from gitralph.views import journal

_DETACH_WAIT_SECONDS = 10


def detach(opening: Opening, arguments: list[str]) -> Ending:
    """Stay until the first turn has begun, or for a few seconds, so that a refusal reaches the caller."""
    address = opening.address
    require_not_running(address)
    runner.dry_run(opening)
    journal.journal_file(address).unlink(missing_ok=True)
    log = address.local_file("log")
    log.unlink(missing_ok=True)
    argv = [sys.executable, "-P", "-m", "gitralph", *(word for word in arguments if word != "--json")]
    pid = process.detach(argv, cwd=Path.cwd(), log=log)
    deadline, offset, begun = time.monotonic() + _DETACH_WAIT_SECONDS, 0, False
    while not begun and (time.monotonic() < deadline or not address.exists()):
        alive = _is_alive(pid)
        for event, end in journal.read(address, offset):
            offset = end
            if isinstance(event, Ending) and not begun:
                return event
            begun = begun or isinstance(event, Began)
        if not alive and not begun:
            raise RalphError("The background run ended at once.", log.read_text(errors="replace")[-2000:])
        time.sleep(0.05)
    follow = [
        Suggestion("git ralph watch", "follow it"),
        Suggestion("git ralph stop", "end it after an iteration"),
    ]
    headline = f"Session {address.name} runs in the background, as process {pid}."
    return Ending(ExitCode.FINISHED, headline, [f"Its output goes to {log}."], follow)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True

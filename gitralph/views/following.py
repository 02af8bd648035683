"""Following another process's run through its journal."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from gitralph.errors import ExitCode
from gitralph.runner.endings import GO_ON
from gitralph.runner.events import (
    Activity,
    Began,
    Emit,
    Ending,
    Event,
    Landed,
    Notice,
    Opened,
    Spent,
    Waiting,
)
from gitralph.session.address import Address
from gitralph.session.lock import runner_pid
from gitralph.text import count
from gitralph.views.journal import events_in, journal_file

_POLL_SECONDS = 0.1
_LAST_WORD_SECONDS = 2.0  # a runner writes its ending just after it lets go of the lock
_RECENT = 10


def follow(address: Address, emit: Emit, given_up: Callable[[], bool], *, stay: bool = False) -> ExitCode:
    """Show the run, and any that takes over from it. With `stay`, wait for the next one too."""
    file: BinaryIO | None = None
    ending: Ending | None = None
    last_seen: float | None = None
    while not given_up():
        running = runner_pid(address) is not None
        last_seen = time.monotonic() if running else last_seen
        events: Iterable[Event] = events_in(file) if file else ()
        if last_seen and (newer := _newer_journal(address, file, running)):
            events = chain(events, events_in(newer)) if file else _catch_up(events_in(newer))
            file, ending = newer, None
        for event in events:
            emit(event)
            ending = event if isinstance(event, Ending) else None
        if not running and not ending and last_seen and time.monotonic() > last_seen + _LAST_WORD_SECONDS:
            emit(ending := _killed(address))
        if not running and not stay and (ending or not last_seen):
            break
        time.sleep(_POLL_SECONDS)
    return ending.code if ending else ExitCode.FINISHED


def _killed(address: Address) -> Ending:
    details, log = ["No accepted work is lost."], address.local_file("log")
    if log.exists():
        details.append(f"The last run in the background wrote to {log}.")
    headline = "The runner is gone without an ending: it was killed, or it crashed."
    return Ending(ExitCode.WORK_REMAINS, headline, details, [GO_ON])


def _newer_journal(address: Address, known: BinaryIO | None, running: bool) -> BinaryIO | None:
    with suppress(FileNotFoundError):
        found = journal_file(address).stat()
        # A runner takes the lock some time before it replaces the last run's journal.
        outdated = running and found.st_mtime_ns < address.local_file("pid").stat().st_mtime_ns
        if not outdated and not (known and os.path.samestat(found, os.fstat(known.fileno()))):
            return journal_file(address).open("rb")
    return None


def _catch_up(events: Iterable[Event]) -> list[Event]:
    """Of all that came before we did: the banner, the last few results, and what is under way."""
    opening: list[Event] = []
    recent: deque[Event] = deque(maxlen=_RECENT)
    current: dict[int, dict[str, Event]] = {}
    landed = 0
    for event in events:
        match event:
            case Opened():
                opening = [event]
            case Began() | Activity() | Spent() | Waiting():
                current.pop(0, None)
                latest = current.setdefault(event.number, {})
                if isinstance(event, Activity):
                    latest.pop("waiting", None)
                latest[event.kind] = event
            case Landed():
                current.pop(event.record.number, None)
                landed += 1
                recent.append(event)
            case _:
                recent.append(event)
                current = {} if isinstance(event, Ending) else current
    if earlier := landed - sum(isinstance(event, Landed) for event in recent):
        opening.append(Notice(f"({count(earlier, 'earlier iteration')}: see `git ralph log`)"))
    return [*opening, *recent, *(event for latest in current.values() for event in latest.values())]

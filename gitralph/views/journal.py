"""A run's events in a local file, for `watch` and `--detach` to follow."""

import dataclasses
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field, TypeAdapter, ValidationError

from gitralph.runner.events import Activity, Event
from gitralph.session.address import Address

_CHATTER_PER_SECOND = 10  # for each iteration: an agent may print gigabytes


def journal_file(address: Address) -> Path:
    return address.local_file("events")


class Journal:
    """Begins a new file at its first event, by when this process is the session's one runner."""

    def __init__(self, address: Address) -> None:
        self._path = journal_file(address)
        self._lock = threading.Lock()
        self._begun = False
        self._second, self._chatter = 0, Counter[int]()

    def __call__(self, event: Event) -> None:
        if isinstance(event, Activity) and event.what in ("text", "tool"):
            if (second := int(time.monotonic())) != self._second:
                self._second, self._chatter = second, Counter()
            self._chatter[event.number] += 1
            if self._chatter[event.number] > _CHATTER_PER_SECOND:
                return
            event = dataclasses.replace(event, text=event.text[:500])
        line = json.dumps(vars(event), default=vars)
        with self._lock, suppress(OSError):  # a view never ends a run
            if not self._begun:
                self._path.unlink(missing_ok=True)
                self._begun = True
            with self._path.open("a") as file:
                file.write(line + "\n")


@cache
def _adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def events_in(file: BinaryIO) -> Iterator[Event]:
    """Each whole event from the file's position on. A line that is still being written is left for later."""
    while (line := file.readline()).endswith(b"\n"):
        with suppress(ValidationError):  # a full disk leaves half a line
            yield _adapter().validate_json(line)
    file.seek(-len(line), os.SEEK_CUR)


def read(address: Address, offset: int = 0) -> Iterator[tuple[Event, int]]:
    """Each whole event from byte `offset` on, with the offset after it."""
    with suppress(FileNotFoundError), journal_file(address).open("rb") as file:
        file.seek(offset)
        for event in events_in(file):
            yield event, file.tell()

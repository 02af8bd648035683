"""Ending a run from outside: signals, `git ralph stop`, and the clock."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from gitralph.session.lock import STOP_NOW, STOP_SOON


class Control:
    def __init__(self) -> None:
        # Calls for the coordinator to make. This queue alone may be written from a signal handler.
        self.inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.cancel = threading.Event()
        self.stopping = False
        self.interrupted = False
        self.out_of_time = False

    def _wake(self) -> None:
        self.inbox.put(lambda: None)

    def _on_signal(self, number: int, frame: object) -> None:
        if number == STOP_SOON:
            self.stopping = True
        else:
            self.interrupted = True
            self.cancel.set()
        self._wake()

    def _on_deadline(self) -> None:
        self.out_of_time = True
        self.cancel.set()
        self._wake()

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """Handlers only set flags, so that no write is ever cut short."""
        numbers = [signal.SIGINT, STOP_NOW, STOP_SOON]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        timer = threading.Timer(
            min(seconds or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), self._on_deadline
        )
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

"""The rule that lets a failed gate run again alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Turnstile:
    """Gates may share ports or databases: many run together, and a rerun waits until it is alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._together = self._waiting = 0
        self._solo = False

    @contextmanager
    def together(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting and not self._solo)
            self._together += 1
        try:
            yield
        finally:
            with self._changed:
                self._together -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For use inside `together`."""
        with self._changed:
            self._together -= 1
            self._waiting += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._together and not self._solo)
            self._waiting -= 1
            self._solo = True
        try:
            yield
        finally:
            with self._changed:
                self._solo = False
                self._together += 1
                self._changed.notify_all()

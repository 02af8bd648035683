"""Standard output during a run, which must outlive whoever reads it."""

import io
import os
import sys
import threading

import click


class Screen:
    """Writing never fails: a closed pipe or terminal must not end the run."""

    def __init__(self) -> None:
        self._out, self._lock = sys.stdout, threading.Lock()
        self.closed = self._out is None
        self.can_redraw = not self.closed and self._out.isatty() and os.environ.get("TERM", "dumb") != "dumb"
        self.colour = self.can_redraw and not os.environ.get("NO_COLOR")
        self.encoding = "utf-8" if self.closed else self._out.encoding
        if isinstance(self._out, io.TextIOWrapper):
            self._out.reconfigure(errors="replace")

    def write(self, text: str) -> None:
        with self._lock:
            try:
                if not self.closed:
                    self._out.write(text)
                    self._out.flush()
            except OSError:
                self.closed = True
                # Otherwise Python's last flush fails too, and changes the exit code.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())

    def flush(self) -> None:
        """Part of being a file for rich. Every write is flushed already."""

    def line(self, text: str) -> None:
        self.write((text if self.colour else click.unstyle(text)) + "\n")

    def size(self) -> tuple[int, int]:
        """Asked of the terminal, since COLUMNS does not follow a resize."""
        try:
            columns, rows = os.get_terminal_size(self._out.fileno())
        except OSError:
            columns = rows = 0
        return columns or 80, rows or 24

    def in_background(self) -> bool:
        try:
            return os.tcgetpgrp(self._out.fileno()) != os.getpgrp()
        except OSError:  # the terminal does not control us, or is gone
            return self.closed

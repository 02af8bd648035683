"""The live view: a board that is redrawn in place, with finished lines scrolling above it.

Events only change the board and queue lines. One thread draws, so a slow terminal holds up no agent.
"""

import threading
import time
from contextlib import nullcontext
from typing import IO, Self, cast

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gitralph.git.command import may_be_prompting
from gitralph.runner.events import Activity, Began, Event, Landed, Opened
from gitralph.text import count
from gitralph.views import frame
from gitralph.views.board import Board
from gitralph.views.plain import Plain
from gitralph.views.screen import Screen

_FRAME_SECONDS = 0.125
_CHATTER_PER_FRAME = 200


class LiveView:
    def __init__(self, screen: Screen, *, verbose: bool) -> None:
        self._screen, self._verbose, self._plain = screen, verbose, Plain(verbose=verbose)
        self._console = Console(
            file=cast(IO[str], screen),
            force_terminal=True,
            force_interactive=True,
            color_system="standard" if screen.colour else None,
        )
        self._live: Live | None = None
        self._board, self._lock = Board(), threading.Lock()
        self._queued: list[Event] = []
        self._left_out = 0
        self._over = threading.Event()
        self._drawer = threading.Thread(target=self._draw_until_over, daemon=True)

    def __enter__(self) -> Self:
        self._drawer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._drawer.join()

    def __call__(self, event: Event) -> None:
        with self._lock:
            self._board.take(event)
            if isinstance(event, Activity | Began) and not self._verbose:
                return
            if isinstance(event, Activity) and len(self._queued) >= _CHATTER_PER_FRAME:
                self._left_out += 1
            else:
                self._queued.append(event)

    def _draw_until_over(self) -> None:
        while not self._over.wait(_FRAME_SECONDS):
            if not may_be_prompting():  # drawing would erase the question
                self._draw()
        self._board.active = False
        self._draw()

    def _draw(self) -> None:
        console, background = self._console, self._screen.in_background()
        console.size = self._screen.size()
        with self._lock:
            events, left_out, self._queued, self._left_out = self._queued, self._left_out, [], 0
            shown = self._board.active and not background
            board = frame.draw(self._board, console.options, time.time()) if shown else None
        lines = [line for event in events if (line := self._line(event)) is not None]
        if left_out:
            lines.append(Text(f"({count(left_out, 'more line')} in the transcript)", "dim"))
        if board is None:
            self._take_down(erase=not background)  # the shell has written below it by now
        else:
            self._put_up(board)
        if lines:
            console.print(Text("\n").join(lines), soft_wrap=True)  # this draws the board as well
        elif self._live:
            self._live.refresh()

    def _put_up(self, board: Text) -> None:
        if not self._live:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
            self._console.show_cursor()  # nothing could bring it back after Ctrl-Z or a kill
        self._live.update(board)

    def _take_down(self, *, erase: bool) -> None:
        if self._live:
            self._live.update(Text())
            with nullcontext() if erase else self._console.capture():
                self._live.stop()
            self._live = None

    def _line(self, event: Event) -> Text | None:
        if isinstance(event, Opened):
            return frame.banner(event, self._console.options)
        if isinstance(event, Landed):
            return frame.finished(event.record, self._console.options)
        text = self._plain.text(event)
        return None if text is None else Text("\n").join(map(Text.from_ansi, text.split("\n")))

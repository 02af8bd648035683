"""Which view a run gets."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitralph.runner.events import Emit
from gitralph.views.plain import Plain
from gitralph.views.screen import Screen


@contextmanager
def view_on(screen: Screen, *, verbose: bool = False) -> Iterator[Emit]:
    """The live view on a terminal, else plain lines."""
    if not screen.can_redraw:
        yield Plain(verbose=verbose, write=screen.line)
        return
    from gitralph.views.live import LiveView

    with LiveView(screen, verbose=verbose) as live:
        yield live

"""Colours and small layouts that all terminal views share. Light enough for `status`."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from gitralph.text import printable

_COLOURS = {
    "green": ("proved", "passed", "done", "merged", "applied", "approved", "finished", "running"),
    "yellow": ("unproved", "flagged", "blocked", "manual", "waiting", "conflict", "interrupted", "flaky"),
    "red": ("failed", "stuck", "timeout"),
}


def colour_of(word: str) -> str | None:
    return next((colour for colour, words in _COLOURS.items() if word in words), None)


def tint(text: str, word: str | None = None) -> str:
    """`text` in the colour of the state that `word`, or the text itself, names."""
    colour = colour_of(word or text.strip())
    return click.style(printable(text), fg=colour) if colour else printable(text)


def coloured_diff(diff: str) -> str:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    lines = printable(diff).splitlines()
    return "\n".join(
        click.style(line, fg=colours[line[0]]) if line[:1] in colours else line for line in lines
    )


def suggestions(commands: Iterable[tuple[str, str]]) -> str:
    pairs = [(printable(command), why) for command, why in commands]
    width = max((len(command) for command, _ in pairs if len(command) < 48), default=0)
    return "\n".join(f"  {command:<{width}}  {click.style(f'# {why}', dim=True)}" for command, why in pairs)


def page(text: str) -> None:
    """Print, through the pager if it is more than the terminal shows."""
    if not sys.stdout.isatty() or text.count("\n") < shutil.get_terminal_size().lines:
        click.echo(text)
        return
    from gitralph.git import Git

    chosen = os.environ.get("GIT_PAGER", Git(Path.cwd()).maybe("config", "core.pager"))
    if chosen is not None:  # click knows only PAGER, and git's choice is a shell command
        os.environ["PAGER"] = shlex.join(["sh", "-c", chosen or "cat"])
    click.echo_via_pager(text)

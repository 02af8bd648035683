from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitralph.cli.shared import examples, here, json_option, print_json
from gitralph.errors import ExitCode, RalphError
from gitralph.session.address import Address, current_name, session_names
from gitralph.session.worktree import users_repo
from gitralph.specs import EPICS
from gitralph.text import dollars, one_line
from gitralph.views import epics, status
from gitralph.views.status_json import Status
from gitralph.views.style import page, tint

if TYPE_CHECKING:
    from gitralph.git import Repo
    from gitralph.specs.epic.places import Place


@click.command(epilog=examples("list", "list --json", "list --ready --json"))
@click.option("--ready", is_flag=True, help="Only the specs that can start now.")
@json_option
def command(ready: bool, as_json: bool) -> int:
    """List the sessions, and each epic's specs as ready, blocked or complete. A star marks the current session."""
    current, repo = current_name(start := here()), users_repo(start)
    places, code = _places(repo)
    if ready:
        places = [place for place in places if place.can_start]
        if as_json:
            print_json([epics.as_json(place) for place in places])
        else:
            page(epics.render_ready(places) or "No spec can start now.")
        return code
    sessions = _sessions(repo)
    if as_json:
        listed = [
            {"kind": "session", **session, "current": session["name"] == current} for session in sessions
        ]
        print_json([*listed, *map(epics.as_json, places)])
        return code
    width = max((len(session["name"]) for session in sessions), default=0)
    lines = [
        f"{'*' if s['name'] == current else ' '} {s['name']:<{width}}  {tint(s['state'].ljust(9))}  "
        f"{status.tally(s):>7} tasks  {s['iterations']:>4} iterations  cost {dollars(s['cost_usd'])}"
        for s in sessions
    ]
    parts = filter(None, ("\n".join(lines), epics.render(places)))
    page("\n\n".join(parts) or ("" if current else "No session yet. Start one with `git ralph start`."))
    return code


def _sessions(repo: Repo) -> list[Status]:
    sessions = []
    for name in session_names(repo):
        try:
            sessions.append(status.load(Address(repo, name)))
        except RalphError as error:  # one damaged session must not hide the others
            click.echo(f"{name}: {one_line(error.message)}", err=True)
    return sessions


def _places(repo: Repo) -> tuple[list[Place], ExitCode]:
    """A broken epic hides no other, but it fails the command, so that no script takes it for finished."""
    if not (repo.root / EPICS).is_dir():  # spares the imports
        return [], ExitCode.FINISHED
    from gitralph.specs.epic.places import Epics

    epics, places, code = Epics(repo), [], ExitCode.FINISHED
    for name in epics.names:
        try:
            places += epics.places(name)
        except RalphError as error:
            click.echo(one_line(f"{error.message} {error.hint}", 600), err=True)
            code = error.code
    return places, code

import click

from gitralph.cli.shared import examples, here, json_option, print_json
from gitralph.errors import RalphError
from gitralph.session.address import Address, current_name, session_names
from gitralph.session.worktree import users_repo
from gitralph.text import dollars, one_line
from gitralph.views import status
from gitralph.views.style import page, tint


@click.command(epilog=examples("list", "list --json"))
@json_option
def command(as_json: bool) -> None:
    """List the sessions. A star marks the current one."""
    current, repo = current_name(start := here()), users_repo(start)
    sessions = []
    for name in session_names(repo):
        try:
            sessions.append(status.load(Address(repo, name)))
        except RalphError as error:  # one damaged session must not hide the others
            click.echo(f"{name}: {one_line(error.message)}", err=True)
    if as_json:
        return print_json([{**session, "current": session["name"] == current} for session in sessions])
    width = max((len(session["name"]) for session in sessions), default=0)
    lines = [
        f"{'*' if s['name'] == current else ' '} {s['name']:<{width}}  {tint(s['state'].ljust(9))}  "
        f"{status.tally(s):>7} tasks  {s['iterations']:>4} iterations  cost {dollars(s['cost_usd'])}"
        for s in sessions
    ]
    return page("\n".join(lines) or "No session yet. Start one with `git ralph start`.")

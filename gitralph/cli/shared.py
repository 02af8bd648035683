"""What most commands need. Nothing heavy is imported until it is used."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.session.address import Address, find, session_names
from gitralph.session.worktree import users_repo

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from gitralph.runner.ledger import Ledger
    from gitralph.workflow.standing import Standing


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  git ralph {line}" for line in lines)


def here() -> Repo:
    return Repo.discover(Path.cwd())


def project() -> Repo:
    """As seen from the user's checkout, even when we were run in a session's worktree."""
    return users_repo(here())


def find_session(name: str | None) -> Address:
    repo = here()
    return Address(users_repo(repo), find(repo, name).name)


def standing_of(name: str | None) -> Standing:
    from gitralph.session.store import Session
    from gitralph.workflow.standing import Standing

    return Standing(Session(find_session(name)))


def ledger_of(name: str | None, *, quiet: bool = False) -> Ledger:
    """For a command that changes an open session."""
    from gitralph.runner.ledger import Ledger
    from gitralph.session.lifecycle import require_open
    from gitralph.views.plain import Plain

    standing = standing_of(name)
    require_open(standing.session)
    return Ledger(standing) if quiet else Ledger(standing, Plain())


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say_what_next(address: Address) -> None:
    from gitralph.session.lock import runner_pid

    click.echo(
        "Go on with `git ralph start`." if runner_pid(address) is None else "The running loop will see it."
    )


def complete_sessions(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    try:
        return [name for name in session_names(here()) if name.startswith(start)]
    except RalphError:
        return []


def complete_tasks(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    from gitralph.text import one_line
    from gitralph.views import status

    try:
        known = status.load(find_session(ctx.params.get("name")))["tasks"]
    except RalphError:
        return []
    return [
        CompletionItem(t["id"], help=one_line(t["title"], 60)) for t in known if t["id"].startswith(start)
    ]


name_option = click.option(
    "--name",
    metavar="NAME",
    shell_complete=complete_sessions,
    help="The session; by default the current one.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


unit_option = click.option(
    "--unit", type=click.Choice(["box", "heading"]), help="What one task is in a Markdown file."
)
trust_option = click.option(
    "--trust", is_flag=True, help="Consent to the commands that a fetched session would run here."
)

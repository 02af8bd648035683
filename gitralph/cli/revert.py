import click

from gitralph.cli.shared import examples, find_session, ledger_of, name_option, say_what_next


@click.command(epilog=examples("revert 2    just after iteration 2", "revert 0    the start"))
@click.argument("number", type=int)
@name_option
def command(number: int, name: str | None) -> None:
    """Go back, or forward again, to just after an iteration.

    Nothing is lost: later iterations stay pinned, and spend, messages and learnings stay as they are.
    """
    from gitralph.runner import steering

    steering.restore_branch(find_session(name), number)
    ledger = ledger_of(name)
    standing = ledger.standing
    last = standing.history.live[-1].number if standing.history.live else 0
    saved = steering.revert(ledger, number)
    place = f"just after iteration {number}" if number else "at the start"
    click.echo(f"{standing.session.address.short_branch} is now {place}.")
    if saved:
        click.echo(
            f"Your own commits are kept: `git reset --hard {saved.removeprefix('refs/')}` there brings them back."
        )
    elif last != number:
        click.echo(f"`git ralph revert {last}` undoes this.")
    say_what_next(standing.session.address)

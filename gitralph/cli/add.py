import click

from gitralph.cli.shared import examples, ledger_of, name_option, say_what_next


@click.command(epilog=examples('add "Log failed logins"'))
@click.argument("text", nargs=-1, required=True)
@name_option
def command(text: tuple[str, ...], name: str | None) -> None:
    """Add a task at the end of the list, also while the loop runs. Further lines become its body."""
    from gitralph.runner import steering

    title, _, body = " ".join(text).strip().partition("\n")
    if not title:
        raise click.UsageError("The task is empty.")
    ledger = ledger_of(name)
    click.echo(f"Added task {steering.add(ledger, title, body).id}. ", nl=False)
    say_what_next(ledger.standing.session.address)

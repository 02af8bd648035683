import click

from gitralph.cli.shared import complete_sessions, examples, find_session


@click.command(epilog=examples("switch login"))
@click.argument("name", shell_complete=complete_sessions)
def command(name: str) -> None:
    """Make another session the current one. Your checkout does not change."""
    address = find_session(name)
    address.make_current()
    click.echo(f"Commands now act on session {address.name}.")

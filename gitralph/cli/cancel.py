import click

from gitralph.cli.shared import complete_sessions, examples, find_session, name_option
from gitralph.session.lock import STOP_NOW, delivery_lock, stop_runner


@click.command(epilog=examples("cancel", "cancel --name login"))
@click.argument("session", required=False, shell_complete=complete_sessions)
@name_option
def command(session: str | None, name: str | None) -> None:
    """Close a session without merging it, and stop its run. The branch and the history stay."""
    from gitralph.session import lifecycle
    from gitralph.session.store import Session

    address = find_session(session or name)
    with delivery_lock(address):  # a merge that is under way comes first
        lifecycle.cancel(Session(address))
    stop_runner(address, STOP_NOW, wait=True)
    click.echo(f"Cancelled session {address.name}. Its iterations stay in git.")
    click.echo("`git ralph clean` removes its folders, and with --refs its branch and history too.")

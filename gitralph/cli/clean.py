import click

from gitralph.cli.shared import examples, find_session, name_option, project
from gitralph.errors import RalphError
from gitralph.session.address import Address, session_names
from gitralph.session.lock import runner_lock


@click.command(epilog=examples("clean", "clean --refs --name login"))
@click.option("--refs", is_flag=True, help="Also delete the branch, the state and the iterations, for good.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@name_option
def command(refs: bool, dry_run: bool, name: str | None) -> None:
    """Remove the worktrees and transcripts of merged and cancelled sessions.

    A worktree that holds edits of yours is left alone.
    """
    from gitralph.session import lifecycle
    from gitralph.session.store import Session

    repo = project()
    addresses = [find_session(name)] if name else [Address(repo, found) for found in session_names(repo)]
    closed = [address for address in addresses if Session(address).state.status != "open"]
    if name and not closed:
        raise RalphError(
            f"Session {name} is open.", "Close it first, with `git ralph merge` or `git ralph cancel`."
        )
    due = [address for address in closed if refs or address.folder.exists()]
    for address in due:
        what = f"session {address.name}" if refs else f"the folders of session {address.name}"
        if dry_run:
            click.echo(f"Would remove {what}.")
            continue
        with runner_lock(address):
            if not lifecycle.remove_folders(address):
                click.echo(f"Left {address.worktree}: it is locked, or holds work of yours.")
                continue
            if refs:
                lifecycle.erase(address)
        click.echo(f"Removed {what}.")
    if not due:
        click.echo("Nothing to clean.")

import click

from gitralph.cli.shared import find_session, name_option
from gitralph.session import worktree


@click.command(epilog='\b\nExamples:\n  cd "$(git ralph path)"')
@name_option
def command(name: str | None) -> None:
    """Print the folder where the session's branch is checked out.

    It is yours: read, commit, reset or rebase there. Agents work elsewhere.
    """
    address = find_session(name)
    click.echo(worktree.ensure(address))
    for line in worktree.orphans(address):
        click.echo(line, err=True)

import click

from gitralph.cli.shared import examples, find_session, name_option


@click.command(epilog=examples("push", "push backup --attempts"))
@click.argument("remote", required=False)
@click.option("--attempts", is_flag=True, help="Also send the files of iterations that were not accepted.")
@name_option
def command(remote: str | None, attempts: bool, name: str | None) -> None:
    """Send the session to a remote: its branch, its state and its iterations.

    REMOTE is by default the setting `remote`. Another's work there is never overwritten.
    """
    from gitralph import config
    from gitralph.git.remote import Remote
    from gitralph.session.pushing import push
    from gitralph.session.store import Session

    session = Session(find_session(name))
    own = config.file_values(session.repo.root).get("remote")
    target = Remote.named(session.repo, remote or own or session.settings.remote)
    if push(session, target, attempts=attempts):
        click.echo(f"Pushed session {session.name} to {target.name}. `git ralph fetch` gets it elsewhere.")
    else:
        click.echo(f"Session {session.name} is up to date on {target.name}.")

import click

from gitralph.cli.shared import examples, project
from gitralph.errors import ExitCode, RalphError
from gitralph.session.address import Address, current_name
from gitralph.text import printable


@click.command(epilog=examples("fetch", "fetch backup --name login", "fetch --name login --theirs"))
@click.argument("remote", required=False)
@click.option("--name", metavar="NAME", help="Only this session, which becomes the current one.")
@click.option("--trust", is_flag=True, help="Consent to the commands that the sessions would run here.")
@click.option("--theirs", is_flag=True, help="Go on from the remote's copy; yours is kept under saved/.")
@click.option("--prune", is_flag=True, help="Forget remote copies that are gone. Your sessions stay.")
def command(remote: str | None, name: str | None, trust: bool, theirs: bool, prune: bool) -> int:
    """Get sessions from a remote, so that `git ralph start` resumes them here.

    Copies that have diverged are refused, and both are kept. Commands that a session brings are shown,
    and run only with your consent.
    """
    from gitralph import config
    from gitralph.cli import consenting
    from gitralph.git.remote import Remote
    from gitralph.runner.sharing import fetching
    from gitralph.session import mirror
    from gitralph.session.store import Session
    from gitralph.workflow import consent

    if theirs and not name:
        raise click.UsageError("--theirs needs --name.")
    repo = project()
    source = Remote.named(repo, remote or config.load(repo.root).remote)
    names, code, still_open = fetching.names_on(source), ExitCode.FINISHED, []
    for gone in mirror.prune(source, names) if prune else ():
        click.echo(f"{gone}: gone from {source.name}; nothing of yours was deleted")
    if not names and not name:
        click.echo(f"{source.name} has no session.")
    for each in [name.removeprefix("ralph/")] if name else names:
        try:
            click.echo(f"{each}: {fetching.fetch(source, each, prefer_theirs=theirs)}")
        except RalphError as error:  # one session must not hold up the others
            click.echo(printable(f"{each}: {error.message}\n{error.hint}"), err=True)
            code = max(code, error.code)
            continue
        session = Session(Address(repo, each))
        if trust:
            consenting.ask(session, trust=True)
        if session.state.status == "open":
            still_open.append(session.address)
            if lines := consent.pending(session):
                click.echo(consent.listing(each, lines))
                click.echo(f"`git ralph start --name {each}` asks for your consent; --trust gives it.")
    if len(still_open) == 1 and (name or not current_name(repo)):
        still_open[0].make_current()
    return code

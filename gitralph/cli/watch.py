import click

from gitralph.cli.shared import examples, find_session, name_option
from gitralph.session.lock import runner_pid
from gitralph.text import printable
from gitralph.views import status
from gitralph.views.style import suggestions


@click.command(epilog=examples("watch", "watch --name login -v", "watch --stay"))
@click.option("--stay", is_flag=True, help="When nothing runs, wait for the next run.")
@click.option("-v", "--verbose", is_flag=True, help="Show what the agent says and does, in short.")
@name_option
def command(stay: bool, verbose: bool, name: str | None) -> int:
    """Follow a run from another terminal.

    It ends when the run does, with the run's exit code. Ctrl-C ends only the watching.
    """
    from gitralph.views.display import view_on
    from gitralph.views.following import follow
    from gitralph.views.screen import Screen

    address = find_session(name)
    if runner_pid(address) is None:
        summary = status.load(address)
        parts = [
            f"Session {address.name} is not running ({summary['state']}).",
            printable(summary["message"]),
            "Waiting for its next run." if stay else suggestions(summary["next"]),
        ]
        click.echo("\n\n".join(filter(None, parts)))
        if not stay:
            return 0
    screen = Screen()
    with view_on(screen, verbose=verbose) as view:
        return follow(address, view, lambda: screen.closed, stay=stay)

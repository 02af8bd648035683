import click

from gitralph.cli.shared import examples, find_session, name_option
from gitralph.session.lock import STOP_NOW, STOP_SOON, stop_runner


@click.command(epilog=examples("stop", "stop --now"))
@click.option("--now", is_flag=True, help="End the agent at once; its files are kept for the next attempt.")
@name_option
def command(now: bool, name: str | None) -> None:
    """End the run after the current iteration, or at once."""
    address = find_session(name)
    if not stop_runner(address, STOP_NOW if now else STOP_SOON, wait=now):
        click.echo(f"Session {address.name} is not running.")
    else:
        what = "has stopped" if now else "stops after the current iteration"
        click.echo(f"Session {address.name} {what}. Go on later with `git ralph start`.")

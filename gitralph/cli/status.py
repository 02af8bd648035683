import click

from gitralph.cli.shared import examples, find_session, json_option, name_option, print_json
from gitralph.views import status
from gitralph.views.style import page


@click.command(epilog=examples("status", "status --name login --json"))
@click.option("--all", "everything", is_flag=True, help="List every task, however many there are.")
@name_option
@json_option
def command(everything: bool, name: str | None, as_json: bool) -> None:
    """Show where the session stands, and what to do next."""
    summary = status.load(find_session(name))
    if as_json:
        print_json(summary)
    else:
        page(status.render(summary, everything=everything))

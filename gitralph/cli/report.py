import os
from pathlib import Path

import click

from gitralph.cli.shared import examples, name_option, standing_of
from gitralph.errors import RalphError


@click.command(epilog=examples("report --open", "report -o login.html --name login"))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write it here, or with - to standard output.",
)
@click.option("--open", "show", is_flag=True, help="Open it in your browser.")
@name_option
def command(output: Path | None, show: bool, name: str | None) -> None:
    """Write the session as one HTML page, and print the page's path.

    It has the flagged diffs, a timeline, cost and tokens, the tasks with their grades, the artifacts, and
    each iteration's diff and gate output. It is made from git alone and loads nothing from the network.
    By default it goes to the session's folder, outside your checkout.
    """
    from gitralph.views.report import render

    standing = standing_of(name)
    page = "".join(render(standing)).encode()
    if output is None:
        output = standing.session.address.folder / "report.html"
        output.parent.mkdir(parents=True, exist_ok=True)
    elif str(output) == "-":
        return click.echo(page, nl=False)
    try:
        output.write_bytes(page)
    except OSError as error:
        raise RalphError(f"Cannot write {output}: {error.strerror}.", "Give another file with -o.") from None
    click.echo(os.fsencode(output))
    if show:
        import webbrowser

        if not webbrowser.open(output.resolve().as_uri()):
            click.echo("No browser was found to open it.", err=True)
    return None

from pathlib import Path

import click

from gitralph.cli.shared import examples, ledger_of, name_option, say_what_next


@click.command(epilog=examples("edit", "edit research.md", "edit design.md --file mine.md"))
@click.argument("artifact", required=False)
@click.option("--file", type=click.Path(path_type=Path), help="Take this file's text, and open no editor.")
@name_option
def command(artifact: str | None, file: Path | None, name: str | None) -> None:
    """Edit the task list, or an artifact, in git's editor, also while the loop runs.

    A box that you tick is done, and one that you clear is reopened.
    """
    from gitralph.cli.editing import edit_document
    from gitralph.workflow import artifacts

    ledger = ledger_of(name)
    if edit_document(ledger, artifacts.meant_by(ledger.standing, artifact) if artifact else None, file):
        click.echo("Saved. ", nl=False)
        say_what_next(ledger.standing.session.address)
    else:
        click.echo("Nothing changed.")

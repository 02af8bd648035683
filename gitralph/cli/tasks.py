"""`git ralph tasks`."""

import os
from pathlib import Path

import click

from gitralph import config, git, tasks
from gitralph.views import tasks as view


@click.command(
    epilog="""\b
Examples:
  git ralph tasks                        read PRD.md
  git ralph tasks specs/001-login        read the tasks.md of a spec folder
  git ralph tasks plan.md --unit heading take each heading as one task
  git ralph tasks prd.json --json"""
)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--unit", type=click.Choice(["box", "heading"]), help="What one task is in a Markdown file.")
@click.option("--independent", is_flag=True, help="Tasks of a plain list may run in any order.")
def command(file: Path | None, as_json: bool, unit: config.Unit | None, independent: bool) -> None:
    """Show a task file as it is read.

    Lists the tasks, which is next, which may run together, and the boxes that are not tasks. FILE is
    PRD.md unless you name another. It needs no session and changes nothing.
    """
    checkout = git.toplevel(Path.cwd())
    settings = config.Settings.model_validate(config.file_values(checkout))
    path = tasks.locate(checkout or Path.cwd(), file)
    task_list = tasks.read(
        tasks.load(path),
        os.path.relpath(path) if file is None else str(path),
        unit=unit or settings.unit,
        independent=independent or settings.independent,
    )
    click.echo(view.as_json(task_list) if as_json else view.as_text(task_list))

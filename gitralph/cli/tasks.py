import os
from pathlib import Path

import click

from gitralph import config, git, tasks
from gitralph.cli.shared import examples, json_option, unit_option
from gitralph.views import tasks as view
from gitralph.views.style import page


@click.command(
    epilog=examples(
        "tasks                        read PRD.md",
        "tasks specs/001-login        read the tasks.md of a spec folder",
        "tasks plan.md --unit heading take each heading as one task",
        "tasks prd.json --json",
    )
)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@json_option
@unit_option
@click.option("--independent", is_flag=True, help="Tasks of a plain list may run in any order.")
def command(file: Path | None, as_json: bool, unit: config.Unit | None, independent: bool) -> None:
    """Show a task file as it is read.

    Lists the tasks, which is next, which may run together, and the boxes that are not tasks. FILE is
    PRD.md unless you name another. It needs no session and changes nothing.
    """
    checkout = git.toplevel(Path.cwd())
    settings = config.load(checkout)
    path = tasks.locate(checkout or Path.cwd(), file)
    task_list = tasks.read(
        tasks.load(path),
        os.path.relpath(path) if file is None else str(path),
        unit=unit or settings.unit,
        independent=independent or settings.independent,
    )
    if as_json:
        return click.echo(view.as_json(task_list))
    return page(view.as_text(task_list))

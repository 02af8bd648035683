from typing import Any

import click

from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import complete_sessions, examples


@click.command(
    epilog=examples(
        'triage "a web shop with catalogue, cart and checkout" --name shop',
        "list                    see which specs are ready",
        "start --epic shop       build them in order",
    )
)
@click.argument("goal", required=False, default="")
@click.option(
    "--name", metavar="NAME", shell_complete=complete_sessions, help="The epic; by default from the goal."
)
@run_options
def command(goal: str, name: str | None, **options: Any) -> int:
    """Split a large goal into an epic: specs with dependencies.

    It writes specs/_epics/NAME/epic.md, and merges it once you have approved it. With no GOAL it resumes.
    """
    from gitralph.cli.running import run
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.specs.launching import TRIAGE, for_documents

    flags, mode = split(options)
    return run(StartRequest(goal.strip(), name=name, workflow=TRIAGE, flags=for_documents(flags)), mode)

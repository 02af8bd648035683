from typing import Any

import click

from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import complete_sessions, examples, project


@click.command(
    epilog=examples(
        "refactor", 'refactor "the cache must survive a restart"', "refactor --name login --from design"
    )
)
@click.argument("lesson", required=False, default="")
@click.option(
    "--name",
    metavar="NAME",
    shell_complete=complete_sessions,
    help="The session or the spec folder; by default the current session.",
)
@click.option(
    "--from",
    "first",
    type=click.Choice(["requirements", "design", "tasks"]),
    default="requirements",
    help="The first document to revise.",
)
@run_options
def command(lesson: str, name: str | None, first: str, **options: Any) -> int:
    """Revise a spec's requirements, design and tasks, in that order, from what was learned.

    The agent is told the session's learnings, how each task went, and your LESSON. Only tasks whose text
    changes are reopened. They are built when you approve them, or with --quick at the next start.
    """
    from gitralph.cli.running import run
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.specs.revising import revision

    flags, mode = split(options)
    return run(revision(project(), StartRequest(name=name, flags=flags, first=first), lesson.strip()), mode)

from pathlib import Path
from typing import Any

import click

from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import examples, here, name_option
from gitralph.errors import RalphError
from gitralph.text import decoded


@click.command(
    epilog=examples(
        "audit", "audit src/auth --max-iterations 20", "audit --audit-prompt security.md", "audit --step fix"
    )
)
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--audit-prompt", type=click.Path(path_type=Path), metavar="FILE", help="What to look for.")
@click.option(
    "--step", "--from", "first", metavar="STEP", help="Enter at validate or fix, from audit/report.md."
)
@click.option("--stop-after", metavar="STEP", help="End after audit, validate or fix.")
@click.option("--skip", multiple=True, metavar="STEP", help="Pass over this step.")
@name_option
@run_options
def command(
    path: Path | None,
    audit_prompt: Path | None,
    first: str | None,
    stop_after: str | None,
    skip: tuple[str, ...],
    name: str | None,
    **options: Any,
) -> int:
    """Audit the code, validate the findings and fix them, until an audit finds nothing.

    PATH is by default the project's source folder. Run it again to resume.
    """
    from gitralph import tasks
    from gitralph.cli.running import run
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.specs.auditing import WORKFLOW
    from gitralph.workflow.definition import inside
    from gitralph.workflow.intake import stored_path

    flags, mode = split(options)
    variables = {"path": inside(stored_path(here(), path))} if path else {}
    if audit_prompt:
        variables["prompt"] = decoded(tasks.load(audit_prompt)).strip()
        if not variables["prompt"]:
            raise RalphError(
                f"{audit_prompt} is empty.", "Say in it what to look for, or drop --audit-prompt."
            )
    request = StartRequest(
        name=name,
        workflow=WORKFLOW,
        flags=flags,
        first=first,
        stop_after=stop_after,
        skip=skip,
        variables=variables,
    )
    return run(request, mode)

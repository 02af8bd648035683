from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import examples, here, name_option
from gitralph.errors import ExitCode, RalphError

if TYPE_CHECKING:
    from gitralph.runner.events import Ending
    from gitralph.runner.starting.opening import Opening, StartRequest

WORKFLOW = "audit"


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
    from gitralph.runner.starting.intake import stored_path
    from gitralph.runner.starting.opening import StartRequest
    from gitralph.workflow.definition import inside

    flags, mode = split(options)
    variables = {"path": inside(stored_path(here(), path))} if path else {}
    if audit_prompt:
        variables["prompt"] = tasks.load(audit_prompt).decode("utf-8-sig", errors="replace").strip()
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


def follow_up(opening: Opening, ending: Ending) -> StartRequest | None:
    """The audit that `audit_after_complete` asks for, if this run has completed its session."""
    from gitralph.runner.starting.opening import StartRequest
    from gitralph.session.store import Session
    from gitralph.workflow.position import Finish
    from gitralph.workflow.standing import Standing

    address, settings = opening.address, opening.settings
    wanted = settings.audit_after_complete and opening.state.workflow != WORKFLOW
    if not wanted or ending.code != ExitCode.FINISHED or not address.exists():
        return None
    standing = Standing(Session(address), opening.workflow)
    state = standing.session.state
    delivered = state.status in ("merged", "applied") or (
        state.status == "open" and settings.finish in ("keep", "pr")
    )
    if not delivered or standing.action != Finish():
        return None
    name, flags = (
        f"{address.name}-{WORKFLOW}",
        {key: value for key, value in state.settings.items() if key != "unit"},
    )
    if state.status == "merged":
        return StartRequest(name=name, workflow=WORKFLOW, flags=flags, base=state.base)
    # The work is on no other branch, so its audit goes on top of it and waits there too.
    return StartRequest(name=name, workflow=WORKFLOW, flags=flags | {"finish": "keep"}, base=address.branch)

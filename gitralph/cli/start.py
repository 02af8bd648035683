import re
from pathlib import Path
from typing import Any

import click

from gitralph.cli import RESUMING
from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import complete_sessions, examples, project, unit_option


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter(f"expected {param.metavar}")
    return dict(value.split("=", 1) for value in values)


@click.command(
    epilog=examples(
        "start                              work through PRD.md, or resume",
        "start --prd tasks.md --jobs 4",
        'start "add OAuth2 login" --max-cost 20',
        "start --from plan --stop-after review",
    )
)
@click.argument("goal", required=False, default="")
@click.option(
    "--prd", type=click.Path(path_type=Path), metavar="FILE", help="The task file, or its spec folder."
)
@click.option(
    "--name", metavar="NAME", shell_complete=complete_sessions, help="By default from the goal or the file."
)
@click.option(
    "--workflow", metavar="NAME", help="prd, springfield, speckit, spec, audit, or one of your own."
)
@click.option("--epic", metavar="NAME", help="Build this epic's specs in order; with --name, only that spec.")
@click.option(
    "--tasks-size", type=click.Choice(["fine", "coarse"]), help="The grain of a spec's tasks.  [fine]"
)
@click.option(
    "--issue", type=click.IntRange(min=1), metavar="N", help="Take goal or tasks from a GitHub issue."
)
@unit_option
@click.option("--from", "first", metavar="STEP", help="Begin at this step.")
@click.option("--stop-after", metavar="STEP", help="End after this step.")
@click.option("--skip", multiple=True, metavar="STEP", help="Pass over this step.")
@click.option("--use", multiple=True, metavar="STEP=FILE", callback=_pairs, help="Supply a step's document.")
@click.option(
    "--var",
    "variables",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="Set a workflow's variable.",
)
@run_options
def command(
    goal: str,
    prd: Path | None,
    name: str | None,
    workflow: str | None,
    issue: int | None,
    first: str | None,
    stop_after: str | None,
    skip: tuple[str, ...],
    use: dict[str, str],
    variables: dict[str, str],
    **options: Any,
) -> int:
    """Start a session, or resume it.

    With no GOAL it resumes the current session, or works through PRD.md. Each task goes to a fresh agent
    process and is checked by the runner. Your checkout does not change until the finish.

    Exit: 0 finished, 1 work remains, 2 could not run, 3 needs a person, 130 interrupted.
    """
    from gitralph.cli.running import run
    from gitralph.runner.starting.choosing import StartRequest

    variables |= {key: value for key in ("epic", "tasks_size") if (value := options.pop(key))}
    flags, mode = split(options)
    if goal in RESUMING:
        raise click.UsageError(f"`{goal}` would be taken as a goal. To resume, run `git ralph start` alone.")
    if re.fullmatch(r"\S+\.(md|json|ya?ml|txt)", goal) or (goal and len(goal) < 255 and Path(goal).is_file()):
        raise click.UsageError(f"{goal} is a file, not a goal. Did you mean --prd {goal}?")
    supplied = {step: Path(file) for step, file in use.items()}
    request = StartRequest(
        goal.strip(), prd, name, workflow, flags, first, stop_after, skip, supplied, variables
    )
    if issue:
        from gitralph.runner.starting.from_issue import resolve

        if goal or prd:
            raise click.UsageError("--issue stands in for a goal or --prd; give only one.")
        request = resolve(project(), request, issue, trust=mode.trust)
    return run(request, mode)

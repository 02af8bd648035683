from dataclasses import asdict
from pathlib import Path

import click

from gitralph.cli.shared import examples, json_option, name_option, print_json


@click.command(epilog=examples("doctor", "doctor --run-gates", "doctor --report > ticket.md"))
@click.option("--run-gates", is_flag=True, help="Also set up a fresh checkout and run the gates in it.")
@click.option("--report", is_flag=True, help="For a bug ticket: no secrets, paths, commands or output.")
@name_option
@json_option
def command(run_gates: bool, report: bool, name: str | None, as_json: bool) -> int:
    """Check git, settings, engines, logins, sandbox, gates and the session, and say how to fix each fault.

    It changes nothing and calls no model. Outside a repository it checks the machine alone.

    Exit: 0 if nothing failed, warnings aside, else 1.
    """
    from gitralph.runner.health import Examination
    from gitralph.views import health

    examination, checks = Examination(Path.cwd(), name, run_gates=run_gates), []
    for check in examination.checks():
        checks.append(check)
        if not (report or as_json):
            click.echo(health.lines(check))
    healthy = not any(check.status == "fail" for check in checks)
    checks = health.redacted(checks, examination) if report else checks
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(check) for check in checks]})
    elif report:
        click.echo("\n".join(["```text", *map(health.lines, checks), "```"]), color=False)
    else:
        click.echo(f"\n{health.verdict(checks)}")
    return 0 if healthy else 1

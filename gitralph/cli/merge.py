import click

from gitralph.cli.run_options import Mode
from gitralph.cli.shared import examples, find_session, name_option


@click.command(epilog=examples("merge", "merge --apply", "merge --into release --partial"))
@click.option("--apply", is_flag=True, help="Leave the result as uncommitted changes.")
@click.option("--into", metavar="BRANCH", help="Merge into this branch instead of the one it started from.")
@click.option("--partial", is_flag=True, help="Merge although tasks are open.")
@name_option
def command(apply: bool, into: str | None, partial: bool, name: str | None) -> int:
    """Squash the session into its base. This accepts flagged changes.

    The result is gated in a fresh checkout first. A conflict, or an uncommitted edit that is in the way,
    changes nothing.
    """
    from gitralph.cli.running import run, showing
    from gitralph.runner.finishing.request import merge
    from gitralph.specs.auditing import follow_up

    address = find_session(name)
    with showing(address, Mode()) as emit:
        emit(ending := merge(address, emit, "apply" if apply else "merge", into=into, partial=partial))
    audit = follow_up(address, ending)
    return run(audit, Mode()) if audit else ending.code

from typing import Any

import click

from gitralph.cli.run_options import Mode, run_options, split
from gitralph.cli.shared import examples, find_session, name_option, trust_option


@click.group(invoke_without_command=True, epilog=examples("pr", "pr sync", "pr sync --watch"))
@trust_option
@name_option
@click.pass_context
def command(ctx: click.Context, trust: bool, name: str | None) -> int | None:
    """Push the session, and open or update its pull request: a draft while work remains.

    GitHub is reached through `gh`. Any other remote gets the push, and you get the text to paste.
    """
    if ctx.invoked_subcommand:
        return None
    from gitralph.cli import consenting
    from gitralph.cli.running import showing
    from gitralph.runner.finishing.request import merge
    from gitralph.session.store import Session

    address = find_session(name)
    consenting.ask(Session(address), trust=trust)
    with showing(address, Mode()) as emit:
        emit(ending := merge(address, emit, "pr", into=None, partial=True))
    return ending.code


@command.command(epilog=examples("pr sync", "pr sync --watch --max-time 8h --max-cost 20"))
@click.option("--watch", is_flag=True, help="Repeat until it is green and approved, or a limit is reached.")
@click.option("--interval", default="60s", metavar="TIME", help="Between looks, with --watch.  [60s]")
@click.option(
    "--max-rounds", type=click.IntRange(min=1), default=10, metavar="N", help="Of work, with --watch.  [10]"
)
@name_option
@run_options
@click.pass_context
def sync(
    ctx: click.Context, /, watch: bool, interval: str, max_rounds: int, name: str | None, **options: Any
) -> int:
    """Turn unresolved review comments and failed checks into tasks, run them, push and reply.

    Only comments of people with write access become tasks. With --watch, --max-time is for the whole
    watch, and is 4h by default.
    """
    from pydantic import Field

    from gitralph import config
    from gitralph.cli import syncing

    class Times(config.Strict):
        interval: config.Duration = Field(gt=0)
        max_time: config.Duration = Field(gt=0)

    flags, mode = split(options)
    if mode.detach or mode.dry_run or mode.as_json or flags.get("finish", "pr") != "pr":
        raise click.UsageError("`pr sync` takes no --detach, --dry-run, --json or --finish.")
    given = {"interval": interval, "max_time": flags.pop("max_time", "4h") if watch else "4h"}
    times = config.validate(Times, given, "The command line")
    config.validate(config.Settings, flags, "The command line")
    address = find_session(name or (ctx.parent.params["name"] if ctx.parent else None))
    limits = syncing.Watch(times.interval, max_rounds, times.max_time) if watch else None
    return syncing.sync(address.name, flags, mode, limits)

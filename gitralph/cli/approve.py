from typing import Any

import click

from gitralph.cli.run_options import Mode, mode_options
from gitralph.cli.shared import examples, ledger_of, name_option, say_what_next


@click.command(epilog=examples("approve", 'approve --back "cover the offline case too"', "approve --detach"))
@click.option("--back", metavar="COMMENT", help="Send it back to its step with this comment.")
@click.option("--no-start", is_flag=True, help="Record the decision, and do not go on now.")
@name_option
@mode_options
def command(back: str | None, no_start: bool, name: str | None, **options: Any) -> int:
    """Approve what is waiting, or send it back, and go on."""
    from gitralph.cli.running import run
    from gitralph.runner import steering
    from gitralph.runner.starting.choosing import StartRequest

    mode = Mode(**options)
    ledger = ledger_of(name, quiet=mode.as_json)
    session = ledger.standing.session
    step = steering.answer_approval(ledger, back)
    if not mode.as_json:
        click.echo(f"Approved {step}." if back is None else f"Sent {step} back.")
    if no_start:
        say_what_next(session.address)
        return 0
    last = session.state.options.stop_after
    request = StartRequest(name=session.name, stop_after=None if last == step and back is None else last)
    stop = ["--stop-after", request.stop_after] if request.stop_after else []
    return run(request, mode, command=["start", "--name", session.name, *stop])

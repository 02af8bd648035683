"""Running a session for a command, with its view and the questions that it has."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

import click

from gitralph.cli import consenting
from gitralph.cli.asking import ask
from gitralph.cli.detaching import detach
from gitralph.cli.run_options import Mode
from gitralph.cli.shared import here, print_json
from gitralph.errors import ExitCode, RalphError
from gitralph.git import Repo
from gitralph.runner.events import Emit, Ending, Event
from gitralph.runner.finishing import late_ticks
from gitralph.runner.sharing.reactions import Reactions
from gitralph.runner.starting import start as runner
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import Opening, prepare
from gitralph.session.address import Address, current_name
from gitralph.session.lock import require_not_running
from gitralph.session.store import Session
from gitralph.session.worktree import users_repo
from gitralph.specs import aides, launching
from gitralph.specs.allowance import Allowance
from gitralph.specs.auditing import follow_up
from gitralph.text import printable
from gitralph.views import journal, status
from gitralph.views.display import view_on
from gitralph.views.plain import Plain
from gitralph.views.screen import Screen
from gitralph.views.style import suggestions
from gitralph.workflow import consent


def run(
    request: StartRequest,
    mode: Mode,
    *,
    command: list[str] | None = None,
    instead: Callable[[Opening, Emit], Ending] | None = None,
) -> int:
    """Returns the exit code. `command` is what a detached process should run, if not our own arguments.

    `instead` is what to do in the session, if not to run its workflow.
    """
    start_folder = here()
    repo = users_repo(start_folder)
    if repo is not start_folder and not (request.name or request.goal or request.prd):
        request = replace(request, name=current_name(start_folder))
    routed = launching.route(repo, request)
    if isinstance(routed, Ending):
        return _conclude(None, routed, mode, shown=False)
    opening = prepare(repo, routed)
    last = None if mode.dry_run else opening.follows
    if last and (name := late_ticks.deliver(Address(repo, last.name))):
        click.echo(printable(f"Ticked in {name} what session {last.name} did."), err=True)
        opening = prepare(repo, routed)
    if not opening.is_new:
        consent.grant_flags(session := Session(opening.address), request.flags)
        consenting.ask(session, opening.state, trust=mode.trust)
    if mode.dry_run:
        Plain()(runner.dry_run(opening))
        click.echo("Dry run: nothing was made, and no agent was called.")
        return ExitCode.FINISHED
    if mode.detach:
        ending = detach(opening, command or [word for word in sys.argv[1:] if word != "--detach"])
    elif instead:
        with showing(opening.address, mode) as emit:
            emit(ending := instead(opening, emit))
    else:
        return _see_through(repo, opening, mode)
    return _conclude(opening.address, ending, mode, shown=not mode.detach)


def _see_through(repo: Repo, opening: Opening, mode: Mode) -> int:
    """Run the session, and those that follow from it: an audit, and the next specs of its epic."""
    allowance = Allowance.for_command(opening)
    while True:
        last = opening.address
        ending = attend(repo, opening, mode, allowance)
        if audit := follow_up(opening.address, ending):
            ending = attend(repo, auditing := prepare(repo, audit), mode, allowance)
            last = auditing.address
        sequel = launching.sequel(opening.address, ending)
        if not isinstance(sequel, StartRequest):
            return _conclude(last, sequel or ending, mode, shown=sequel is None)
        opening = prepare(repo, sequel)


def _conclude(address: Address | None, ending: Ending, mode: Mode, *, shown: bool) -> int:
    if mode.as_json:
        summary = dict(status.load(address)) if address and address.exists() else {}
        print_json(
            {**summary, "exit_code": ending.code, "outcome": "\n".join([ending.headline, *ending.details])}
        )
    elif not shown:
        Plain()(ending)
    return ending.code


def at_terminal(mode: Mode) -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not mode.as_json


def attend(repo: Repo, opening: Opening, mode: Mode, allowance: Allowance) -> Ending:
    """Run until the session ends, or needs something that nobody at the terminal gives."""
    address = opening.address
    while True:
        with showing(address, mode) as emit:
            ending = allowance.start(opening, emit, aides.for_one_run())
            asking = ending.wants and at_terminal(mode) and not opening.settings.quick
            # Commands to type would be taken for the answer.
            emit(replace(ending, suggestions=[]) if asking else ending)
        if address.exists():
            status.load(address)  # so that the next `status` answers at once
        if not asking:
            return ending
        if not ask(address, ending):
            click.echo("\n" + suggestions(ending.suggestions))
            return ending
        opening = prepare(repo, StartRequest(name=address.name, stop_after=opening.state.options.stop_after))


@contextmanager
def showing(address: Address, mode: Mode) -> Iterator[Emit]:
    """Send events to the terminal and to the journal."""
    require_not_running(address)
    record = journal.Journal(address)
    with (
        nullcontext() if mode.as_json else view_on(Screen(), verbose=mode.verbose) as view,
        closing(Reactions(address, view or Plain(write=lambda text: click.echo(text, err=True)))) as react,
    ):

        def emit(event: Event) -> None:
            record(event)
            if view:
                view(event)
            react(event)

        try:
            yield emit
        except RalphError as error:
            record(ending := Ending(error.code, error.message, [error.hint]))
            react(ending)
            raise

"""`git ralph pr sync`: take in a pull request's review, work it, and with --watch do so until it is through."""

import time
from dataclasses import dataclass
from functools import partial

import click

from gitralph.cli import consenting
from gitralph.cli.run_options import Mode
from gitralph.cli.running import attend
from gitralph.cli.shared import ledger_of
from gitralph.config import Values
from gitralph.errors import ExitCode
from gitralph.forge.gh import ForgeError
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import pull_request, review_round
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.specs.allowance import Allowance
from gitralph.text import count, duration
from gitralph.views.plain import Plain

_AGAIN = Suggestion("git ralph pr sync --watch", "go on")


@dataclass(frozen=True)
class Watch:
    interval: float
    rounds: int
    seconds: float


def sync(name: str, flags: Values, mode: Mode, watch: Watch | None) -> ExitCode:
    request = StartRequest(name=name, flags={**flags, "finish": "pr"})
    allowance = Allowance(seconds=watch.seconds if watch else None)
    rounds, said = 0, ""
    while True:
        try:
            ledger = ledger_of(name)
            standing = ledger.standing
            found = review_round.look(ledger, partial(consenting.ask, trust=mode.trust))
            if isinstance(found, Ending):
                return _end(found)
            if found.added:
                click.echo(f"Added {count(found.added, 'task')} from {found.url}.")
            if found.has_work:
                if watch and rounds >= watch.rounds:
                    return _end(_limited(count(watch.rounds, "round")))
                ending = attend(standing.repo, prepare(standing.repo, request), mode, allowance)
                rounds += 1
                standing.refresh()
                if ending.code or not watch or not pull_request.is_complete(standing):
                    return ending.code
                news = "Waiting for the checks and the review of what was pushed."
            elif (found.feedback.green and found.feedback.approved) or not watch:
                return _end(Ending(ExitCode.FINISHED, f"Nothing to do. {found.summary}"))
            else:
                news = f"Waiting. {found.summary}"
        except ForgeError as error:
            if not (watch and error.may_pass):
                raise
            news = f"{error.message} Trying again."
        assert watch
        if news != said:
            click.echo(news)
            said = news
        if watch.interval > allowance.seconds_left:
            return _end(_limited(duration(watch.seconds)))
        time.sleep(watch.interval)


def _end(ending: Ending) -> ExitCode:
    Plain()(ending)
    return ending.code


def _limited(what: str) -> Ending:
    headline = f"The pull request is not yet green and approved after {what}."
    return Ending(ExitCode.WORK_REMAINS, headline, [], [_AGAIN])

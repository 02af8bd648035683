"""`git ralph pr sync`: take in a pull request's review, work it, and with --watch do so until it is through."""

import time
from dataclasses import dataclass, replace

import click

from gitralph.cli import consenting
from gitralph.cli.run_options import Mode
from gitralph.cli.running import attend
from gitralph.cli.shared import ledger_of
from gitralph.config import Values
from gitralph.errors import ExitCode, RalphError
from gitralph.forge import reviews
from gitralph.forge.gh import Api, ForgeError
from gitralph.forge.reviews import Feedback
from gitralph.git.remote import Remote
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import pull_request, review_tasks
from gitralph.runner.ledger import Ledger
from gitralph.runner.sharing import fetching
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.session import delivery
from gitralph.session.lock import runner_lock
from gitralph.text import count, duration, one_line
from gitralph.views.plain import Plain
from gitralph.workflow import consent

_AGAIN = Suggestion("git ralph pr sync --watch", "go on")


@dataclass(frozen=True)
class Watch:
    interval: float
    rounds: int
    seconds: float


def sync(name: str, flags: Values, mode: Mode, watch: Watch | None) -> ExitCode:
    deadline, rounds, said = time.monotonic() + (watch.seconds if watch else 0), 0, ""
    while True:
        try:
            found = _look(name, mode)
            if isinstance(found, Ending):
                return _end(found)
            ledger, feedback, due = found
            if due and watch and rounds >= watch.rounds:
                return _end(_limited(count(watch.rounds, "round")))
            if due:
                left = {"max_time": max(deadline - time.monotonic(), 1)} if watch else {}
                ending = _work(ledger, flags, mode, left)
                rounds += 1
                if ending.code or not watch or not pull_request.is_complete(ledger.standing):
                    return ending.code
                news = "Waiting for the checks and the review of what was pushed."
            elif (feedback.green and feedback.approved) or not watch:
                return _end(Ending(ExitCode.FINISHED, f"Nothing to do. {_summary(feedback)}"))
            else:
                news = f"Waiting. {_summary(feedback)}"
        except ForgeError as error:
            if not (watch and error.may_pass):
                raise
            news = f"{error.message} Trying again."
        assert watch
        if news != said:
            click.echo(said := news)
        if time.monotonic() + watch.interval > deadline:
            return _end(_limited(duration(watch.seconds)))
        time.sleep(watch.interval)


def _end(ending: Ending) -> ExitCode:
    Plain()(ending)
    return ending.code


def _limited(what: str) -> Ending:
    headline = f"The pull request is not yet green and approved after {what}."
    return Ending(ExitCode.WORK_REMAINS, headline, [], [_AGAIN])


def _look(name: str, mode: Mode) -> Ending | tuple[Ledger, Feedback, bool]:
    """Add tasks for what is new. Also says whether there is something to run, push or answer."""
    ledger = ledger_of(name)
    standing, session = ledger.standing, ledger.standing.session
    remote = pull_request.remote_of(standing)
    api = Api.of(remote)
    if not (pull := pull_request.current(api, session)):
        raise RalphError(f"Session {name} has no pull request.", "Open one with `git ralph pr`.")
    if pull.state != "open":
        with runner_lock(session.address):
            closed = pull_request.close_if_merged(ledger, pull)
        why = "was merged without the session's latest work" if pull.merged_at else "was closed"
        another = Suggestion("git ralph pr", "open another")
        return closed or Ending(ExitCode.NEEDS_PERSON, f"{pull.html_url} {why}.", [], [another])
    _catch_up(remote, ledger, mode)
    feedback = reviews.gather(api, pull)
    if pull.head.sha != standing.tip:  # those checks are of other code, and so is any verdict on them
        comments = [item for item in feedback.items if item.kind != "check"]
        feedback = replace(feedback, items=comments, unsettled=["the latest commit"])
    if items := review_tasks.new_items(standing, feedback.items):
        review_tasks.add(api, ledger, pull, items)
        click.echo(f"Added {count(len(items), 'task')} from {pull.html_url}.")
    known = delivery.proposal(session)
    unanswered = any(
        request.kind != "check" and not request.answered and request.task in standing.progress.done
        for request in (known.requests.values() if known else ())
    )
    unpushed = remote.refs(session.address.branch).get(session.address.branch) != standing.tip
    return ledger, feedback, pull.draft or unanswered or unpushed or not pull_request.is_complete(standing)


def _catch_up(remote: Remote, ledger: Ledger, mode: Mode) -> None:
    """Reviewers may have committed to the branch, and another machine may have worked on it."""
    session = ledger.standing.session
    if session.name in fetching.names_on(remote):
        fetching.fetch(remote, session.name)
    ledger.standing.history.refresh(force=True)
    ledger.standing.refresh()
    if not consenting.ask(session, trust=mode.trust):
        consent.require(session)


def _work(ledger: Ledger, flags: Values, mode: Mode, limit: Values) -> Ending:
    repo = ledger.standing.repo
    opening = prepare(repo, StartRequest(name=ledger.standing.session.name, flags={**flags, "finish": "pr"}))
    if limit and limit["max_time"] < (opening.settings.max_time or float("inf")):  # for this run; not pinned
        opening = replace(opening, settings=opening.settings.model_copy(update=limit))
    ending = attend(repo, opening, mode)
    ledger.standing.refresh()
    return ending


def _summary(feedback: Feedback) -> str:
    failed = [item.about for item in feedback.items if item.kind == "check"]
    checks = [
        f"{word}: {one_line(', '.join(names))}"
        for word, names in (("failed", failed), ("pending", feedback.unsettled))
        if names
    ]
    words = [
        f"Checks {'; '.join(checks) or 'are green'}.",
        "Approved." if feedback.approved else "Not approved.",
    ]
    if feedback.unheard:
        words.append(f"Passed over {count(feedback.unheard, 'thread')} by people without write access.")
    return " ".join(words)

"""One look at a session's pull request: take in what is new, and say whether there is work."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gitralph.errors import ExitCode, RalphError
from gitralph.forge import reviews
from gitralph.forge.pulls import Pull
from gitralph.forge.reviews import Feedback
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import pull_request, review_tasks
from gitralph.runner.ledger import Ledger
from gitralph.runner.sharing import fetching
from gitralph.session import delivery
from gitralph.session.lock import runner_lock
from gitralph.session.store import Session
from gitralph.text import count, one_line
from gitralph.workflow import consent
from gitralph.workflow.standing import Standing


@dataclass(frozen=True)
class Round:
    url: str
    feedback: Feedback
    added: int  # tasks
    has_work: bool  # something to run, push or answer

    @property
    def summary(self) -> str:
        feedback, checks = self.feedback, []
        if failed := [item.about for item in feedback.items if item.kind == "check"]:
            checks.append(f"failed: {one_line(', '.join(failed))}")
        if feedback.unsettled:
            checks.append(f"pending: {one_line(', '.join(feedback.unsettled))}")
        words = [f"Checks {'; '.join(checks) or 'are green'}."]
        words.append("Approved." if feedback.approved else "Not approved.")
        if feedback.unheard:
            words.append(f"Passed over {count(feedback.unheard, 'thread')} by people without write access.")
        return " ".join(words)


def look(ledger: Ledger, ask_consent: Callable[[Session], object]) -> Round | Ending:
    """Add tasks for what is new. A pull request that is no longer open gives an ending."""
    standing, session = ledger.standing, ledger.standing.session
    api = pull_request.api_of(standing)
    if not (pull := pull_request.current(api, session)):
        raise RalphError(f"Session {session.name} has no pull request.", "Open one with `git ralph pr`.")
    if pull.state != "open":
        return _no_longer_open(ledger, pull)
    _catch_up(standing)
    ask_consent(session)
    consent.require(session)
    feedback = reviews.gather(api, pull)
    if pull.head.sha != standing.tip:  # those checks are of other code, and so is any verdict on them
        comments = [item for item in feedback.items if item.kind != "check"]
        feedback = replace(feedback, items=comments, unsettled=["the latest commit"])
    if items := review_tasks.new_items(standing, feedback.items):
        review_tasks.add(api, ledger, pull, items)
    return Round(pull.html_url, feedback, len(items), pull.draft or _has_work(standing))


def _no_longer_open(ledger: Ledger, pull: Pull) -> Ending:
    with runner_lock(ledger.standing.session.address):
        closed = pull_request.close_if_merged(ledger)
    why = "was merged without the session's latest work" if pull.merged_at else "was closed"
    another = Suggestion("git ralph pr", "open another")
    return closed or Ending(ExitCode.NEEDS_PERSON, f"{pull.html_url} {why}.", [], [another])


def _catch_up(standing: Standing) -> None:
    """Reviewers may have committed to the branch, and another machine may have worked on it."""
    remote, name = pull_request.remote_of(standing), standing.session.name
    if name in fetching.names_on(remote):
        fetching.fetch(remote, name)
    standing.history.refresh(force=True)
    standing.refresh()


def _has_work(standing: Standing) -> bool:
    known, branch = delivery.proposal(standing.session), standing.session.address.branch
    if not pull_request.is_complete(standing) or (known and known.to_answer(standing.progress.done)):
        return True
    return pull_request.remote_of(standing).refs(branch).get(branch) != standing.tip

"""`git ralph merge` and `git ralph pr`: the finish alone, with no loop before it."""

from gitralph.config import FinishMode
from gitralph.errors import Interrupted
from gitralph.runner import endings
from gitralph.runner.adoption import adopt
from gitralph.runner.events import Emit, Ending
from gitralph.runner.finishing.finish import Red, finish
from gitralph.runner.recovery import taken_over
from gitralph.session import lifecycle
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.workflow.intake import take_in
from gitralph.workflow.position import Approval, Work


def merge(address: Address, emit: Emit, how: FinishMode, *, into: str | None, partial: bool) -> Ending:
    """Deliver a session at a person's word, which accepts its flagged changes."""
    if into:
        lifecycle.set_base(Session(address), into)
    with taken_over(address, emit) as (context, ledger):
        standing, session = ledger.standing, ledger.standing.session
        if standing.progress.open and not partial:  # the user may have ticked them since
            session.write("Take in the task file", lambda draft: take_in(standing, draft))
            standing.refresh()
        while not context.cancel.is_set():
            if standing.unchecked:
                result = adopt(context, ledger, standing.unchecked[0])
                ledger.write_notes()
            elif not partial and (standing.progress.open or isinstance(standing.action, Work | Approval)):
                return endings.unfinished(standing)
            else:
                outcome = finish(context, ledger, how, context.cancel.is_set, accept_flags=True)
                result = endings.still_red(outcome.failure) if isinstance(outcome, Red) else outcome
            if result:
                return result
        raise Interrupted

"""`git ralph merge` and `git ralph pr`: the finish alone, with no loop before it."""

from gitralph.config import Finish
from gitralph.errors import Interrupted
from gitralph.runner import endings
from gitralph.runner.adoption import adopt
from gitralph.runner.context import Context
from gitralph.runner.control import Control
from gitralph.runner.events import Emit, Ending
from gitralph.runner.finishing.finish import Red, finish
from gitralph.runner.ledger import Ledger
from gitralph.runner.recovery import exclusive, recover
from gitralph.runner.sharing import consent
from gitralph.runner.starting.intake import take_in
from gitralph.session import lifecycle
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.workflow.position import Approval, Work
from gitralph.workflow.standing import Standing


def merge(address: Address, emit: Emit, how: Finish, *, into: str | None, partial: bool) -> Ending:
    """Deliver a session at a person's word, which accepts its flagged changes."""
    control, session = Control(), Session(address)
    with exclusive(address, control):
        lifecycle.require_open(session)
        consent.require(session)
        if into:
            lifecycle.set_base(session, into)
        standing = Standing(session)
        context = Context(address, standing.settings, standing.workflow, (), emit, control.cancel)
        ledger = Ledger(standing, emit)
        recover(context, ledger)
        if standing.progress.open and not partial:  # the user may have ticked them since
            session.write("Take in the task file", lambda draft: take_in(standing, draft))
            standing.refresh()
        while not control.cancel.is_set():
            if standing.unchecked:
                result = adopt(context, ledger, standing.unchecked[0])
                ledger.write_notes()
            elif not partial and (standing.progress.open or isinstance(standing.action, Work | Approval)):
                return endings.unfinished(standing)
            else:
                outcome = finish(context, ledger, how, control.cancel.is_set, accept_flags=True)
                result = endings.still_red(outcome.failure) if isinstance(outcome, Red) else outcome
            if result:
                return result
        raise Interrupted

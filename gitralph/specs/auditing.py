"""The audit that `audit_after_complete` asks for."""

from gitralph.errors import ExitCode
from gitralph.runner.events import Ending
from gitralph.runner.starting.choosing import StartRequest
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.workflow.position import Finish
from gitralph.workflow.standing import Standing

WORKFLOW = "audit"


def follow_up(address: Address, ending: Ending) -> StartRequest | None:
    """None unless it is wanted, and the run that ended so has completed its session."""
    if ending.code != ExitCode.FINISHED or not address.exists():
        return None
    session = Session(address)
    state, settings = session.state, session.settings
    delivered = settings.finish in ("keep", "pr") if state.status == "open" else state.status != "cancelled"
    if not (settings.audit_after_complete and delivered and state.workflow != WORKFLOW):
        return None
    name = f"{address.name}-{WORKFLOW}"
    was_audited = (
        state.status != "open" and settings.finish in ("keep", "pr") and Address(address.repo, name).exists()
    )
    if was_audited or Standing(session).action != Finish():
        return None
    flags = {key: value for key, value in state.settings.items() if key != "unit"}
    if state.status == "merged":
        return StartRequest(name=name, workflow=WORKFLOW, flags=flags, base=state.base)
    # The work is on no other branch, so its audit goes on top of it and waits there too.
    return StartRequest(name=name, workflow=WORKFLOW, flags=flags | {"finish": "keep"}, base=address.branch)

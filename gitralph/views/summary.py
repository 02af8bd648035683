"""Working out a session's status from git."""

from dataclasses import replace

from gitralph.errors import ExitCode
from gitralph.git import short_name
from gitralph.runner import endings
from gitralph.runner.events import Ending, Suggestion
from gitralph.session import delivery
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.specs.prototype import waiting as prototypes
from gitralph.text import count
from gitralph.views.status_json import Status
from gitralph.workflow.definition import REPAIR
from gitralph.workflow.position import Approval, Finish, Work
from gitralph.workflow.standing import Standing


def summarise(address: Address) -> Status:
    standing = Standing(Session(address))
    state, progress, action = standing.session.state, standing.progress, standing.action
    word, waiting_for, ending = _state_of(standing)
    if state.status == "open":
        ending = _with_prototypes(standing, ending)
    done = progress.done
    return {
        "name": state.name,
        "state": word,
        "workflow": state.workflow,
        "goal": state.goal,
        "branch": address.short_branch,
        "base": state.base and short_name(state.base),
        "step": action.step.name if isinstance(action, Work | Approval) and state.status == "open" else None,
        "iterations": state.iterations,
        "cost_usd": state.spend.cost_usd,
        "agent_seconds": round(state.spend.seconds, 1),
        "active": [{"iteration": n, "step": job.step, "task": job.task} for n, job in state.running.items()],
        "waiting_for": waiting_for,
        "message": "\n".join([ending.headline, *ending.details]).strip(),
        "next": list(ending.suggestions),
        "tasks": [
            {
                "id": task.id,
                "title": task.title,
                "state": progress.state_of(task),
                "proof": done[task.id].proof if task.id in done else None,
                "iteration": done[task.id].number if task.id in done else None,
            }
            for task in progress.tasks
        ],
    }


def _with_prototypes(standing: Standing, ending: Ending) -> Ending:
    if not (waiting := prototypes.for_review(standing)):
        return ending
    return replace(
        ending,
        details=[*ending.details, *(f"The prototype {id} waits for your review." for id in waiting)],
        suggestions=[prototypes.LOOK, prototypes.KEEP, prototypes.DISCARD, *ending.suggestions],
    )


def _state_of(standing: Standing) -> tuple[str, str | None, Ending]:
    """One word for it, what it wants from a person, and what to tell them."""
    state, progress, action = standing.session.state, standing.progress, standing.action

    def telling(message: str, *suggestions: Suggestion) -> Ending:
        return Ending(ExitCode.FINISHED, message, [], list(suggestions))

    if state.status != "open":
        return state.status, None, telling("", Suggestion("git ralph log", "see its iterations"))
    if standing.unchecked:
        message = f"{count(len(standing.unchecked), 'commit')} on the branch must be checked before counting."
        return "stopped", None, telling(message, endings.GO_ON)
    if isinstance(action, Approval):
        return "waiting", "approval", endings.awaiting(standing, action)
    if isinstance(action, Finish) and (proposal := delivery.proposal(standing.session)):
        return "finished", None, telling(f"Pull request: {proposal.url}", endings.SYNC)
    if isinstance(action, Finish) and progress.flagged:
        return "waiting", "review", endings.flagged(standing, progress.flagged)
    if isinstance(action, Finish) and REPAIR not in progress.held:
        return "finished", None, telling("", endings.MERGE)
    if not progress.held:
        return "stopped", None, telling("", endings.GO_ON)
    ending = endings.held(standing)
    if ending.code == ExitCode.NEEDS_PERSON:
        return "waiting", ending.wants or "hands", ending
    return "stuck", None, ending

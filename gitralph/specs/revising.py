"""`refactor`: a spec's documents again, in order, in the light of what its work has taught."""

from dataclasses import replace
from pathlib import PurePosixPath

from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.runner.starting.choosing import StartRequest
from gitralph.runner.starting.opening import prepare
from gitralph.session.address import current_name
from gitralph.session.store import all_sessions, stored_state
from gitralph.specs import HOME, handover
from gitralph.specs.folders import WORKFLOW, latest_sessions
from gitralph.text import head, slug
from gitralph.workflow.definition import FOLDER
from gitralph.workflow.standing import Standing

_LESSONS_LIMIT = 16_000


def revision(repo: Repo, asked: StartRequest, lesson: str) -> StartRequest:
    """The start that revises the spec, in its open session or in a new one. It builds nothing."""
    folder = _folder(repo, asked.name)
    for other in (session.state for session in all_sessions(repo)):
        if other.status == "open" and other.workflow != WORKFLOW and other.task_file == f"{folder}/tasks.md":
            hint = f"Close it first: `git ralph merge --partial --name {other.name}` keeps its work."
            raise RalphError(f"Session {other.name} is working through this spec's tasks alone.", hint)
    session = latest_sessions(repo).get(folder)
    document = f"{folder}/requirements.md"
    is_open = session is not None and session.state.status == "open"
    if not (Standing(session).exists(document) if session and is_open else (repo.root / document).exists()):
        hint = "Go on with `git ralph start`." if is_open else f"Name a folder in {HOME}/ with --name."
        raise RalphError(f"There is nothing to revise: {document} does not exist.", hint)
    told = "\n".join(filter(None, (lesson and f"- The user says: {lesson}", handover.experience(session))))
    request = replace(
        asked,
        goal=session.state.goal if session else "",
        name=session.name if session and is_open else slug(PurePosixPath(folder).name),
        workflow=WORKFLOW,
        variables={FOLDER: folder, "lessons": head(told, _LESSONS_LIMIT) or "Only the code itself."},
    )
    # Otherwise the approval of the tasks is where it stops.
    return replace(request, stop_after="tasks") if prepare(repo, request).settings.quick else request


def _folder(repo: Repo, given: str | None) -> str:
    state = None if "/" in (given or "") else stored_state(repo, given or current_name(repo))
    if state and state.workflow == WORKFLOW:
        return state.options.variables[FOLDER]
    if given:
        return f"{HOME}/{PurePosixPath(given).name}"
    found = [file.parent.name for file in sorted((repo.root / HOME).glob("[!._]*/requirements.md"))]
    if len(found) != 1:
        hint = (
            f"Choose with --name: {', '.join(found)}."
            if found
            else 'Write one: `git ralph start --workflow spec "GOAL"`.'
        )
        raise RalphError("The current session is not a spec's.", hint)
    return f"{HOME}/{found[0]}"

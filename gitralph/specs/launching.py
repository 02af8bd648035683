"""Which session a start means when it names an epic, and which follows it. Each spec is an ordinary session."""

import shlex
from dataclasses import replace
from pathlib import Path

from gitralph import tasks
from gitralph.config import Values, overlay
from gitralph.errors import ExitCode, RalphError
from gitralph.git import Repo
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.starting.choosing import StartRequest
from gitralph.session.address import Address, current_name
from gitralph.session.records import State
from gitralph.session.store import Session, stored_state
from gitralph.specs import EPICS, handover
from gitralph.specs.epic.places import Epics, Place, folder_of
from gitralph.specs.folders import WORKFLOW
from gitralph.text import numbered, slug
from gitralph.workflow import consent
from gitralph.workflow.definition import FOLDER

TRIAGE = "triage"
EPIC, WHOLE_EPIC, TASKS_SIZE = "epic", "whole_epic", "tasks_size"  # variables of the spec workflow
_EARLY_DOCUMENTS = ("research.md", "requirements.md", "design.md", ".ralph-state.json")


def for_documents(flags: Values) -> Values:
    """The flags of a session that changes no code: it has nothing to test or to audit."""
    return {"no_tests": "test_cmd" not in flags, "audit_after_complete": False, **flags}


def route(repo: Repo, request: StartRequest) -> StartRequest | Ending:
    """The request as the runner should get it, or why there is nothing to start."""
    if request.workflow not in (None, WORKFLOW) or FOLDER in request.variables:
        return request
    epics = Epics(repo, request.base)
    if epic := request.variables.get(EPIC):
        return _one(epics, epic, request.name, request) if request.name else _next(epics, epic, request)
    if request.prd:
        place = request.prd.resolve()
        folder = place.parent if place.name == "epic.md" else place
        if folder.parent == repo.root / EPICS:
            return _next(epics, folder.name, request)
        return replace(request, workflow=WORKFLOW) if _is_unplanned_spec(place) else request
    if request.goal and request.name:
        return request
    word = request.name or request.goal.removeprefix(f"{EPICS}/").rstrip("/")
    state = stored_state(repo, request.name if word else current_name(repo))
    if state and state.status == "open":
        return request
    if state and state.workflow == WORKFLOW and request.first:  # a step of a merged spec, again
        variables = request.variables | {FOLDER: state.options.variables[FOLDER]}
        return replace(request, name=state.name, goal=state.goal, workflow=WORKFLOW, variables=variables)
    if not word:
        return _resumed(epics, state, request) if state else request
    if epic := next((epic for epic in epics.names if epic in (word, slug(word))), None):
        return _next(epics, epic, request)
    return _one(epics, epic, word, request) if (epic := epics.with_spec(word)) else request


def _is_unplanned_spec(folder: Path) -> bool:
    """A spec folder that has no task list yet. One with `spec.md` is Spec-Kit's."""
    planned = any((folder / name).exists() for name in ("tasks.md", "spec.md", "PRD.md"))
    return not planned and any((folder / name).exists() for name in _EARLY_DOCUMENTS)


def _resumed(epics: Epics, closed: State, request: StartRequest) -> StartRequest | Ending:
    """A bare start after a triage, or after a run that ended between two specs."""
    variables = closed.options.variables
    has_tasks = tasks.find_default(epics.repo.root)
    if variables.get(WHOLE_EPIC) and variables[EPIC] in epics.names:
        consent.require(Session(Address(epics.repo, closed.name)))  # its settings are handed on
        going_on = _next(Epics(epics.repo, closed.base), variables[EPIC], _like(closed, request))
        is_over = isinstance(going_on, Ending) and going_on.code == ExitCode.FINISHED
        return request if is_over and has_tasks else going_on
    if closed.workflow == TRIAGE and closed.name in epics.names and not has_tasks:
        return _next(epics, closed.name, request)
    return request


def sequel(address: Address, ending: Ending) -> StartRequest | Ending | None:
    """What comes after a session's run: the epic's next spec, or word of how the epic stands."""
    if ending.code != ExitCode.FINISHED or not address.exists():
        return None
    state = Session(address).state
    epics, variables = Epics(address.repo, state.base), state.options.variables
    if state.workflow == TRIAGE and state.status != "open" and state.name in epics.names:
        names = ", ".join(spec.name for spec in epics.read(state.name).specs)
        suggestions = [
            _start(state.name, "build them in order"),
            Suggestion("git ralph list", "see how they stand"),
        ]
        return Ending(ExitCode.FINISHED, f"The epic {state.name} has the specs {names}.", [], suggestions)
    if not variables.get(WHOLE_EPIC) or ending.stop_asked:
        return None
    own = [
        place for place in epics.places(variables[EPIC]) if folder_of(place.spec.name) == variables[FOLDER]
    ]
    if own and own[0].state != "complete" and own[0].activity != "delivered":
        return None
    return _next(epics, variables[EPIC], _like(state, StartRequest()))


def _like(state: State, request: StartRequest) -> StartRequest:
    """`request`, with what the command line gave the epic's last session."""
    flags = {key: value for key, value in state.settings.items() if state.file_settings.get(key) != value}
    return replace(
        request,
        flags=overlay(flags, request.flags),
        skip=request.skip or tuple(state.options.skip),
        variables={TASKS_SIZE: state.options.variables[TASKS_SIZE], **request.variables},
    )


def _start(epic: str, why: str) -> Suggestion:
    return Suggestion(f"git ralph start --epic {shlex.quote(epic)}", why)


def _next(epics: Epics, epic: str, request: StartRequest) -> StartRequest | Ending:
    left = [place for place in epics.places(epic) if place.state != "complete"]
    if not left:
        return Ending(ExitCode.FINISHED, f"The epic {epic} is complete.")
    free = [
        place for place in left if place.state == "ready" and place.activity not in ("running", "delivered")
    ]
    if free:
        begun = (place for place in free if place.activity)
        return _request(epics, next(begun, free[0]), request, whole=True)
    details, suggestions = [], []
    for place in left:
        if place.activity == "delivered" and place.session:
            details.append(f"{place.spec.name} is finished, but not on the base yet.")
            if place.session.state.status == "open":
                suggestions.append(Suggestion(f"git ralph merge --name {place.session.name}", "merge it"))
            else:
                suggestions.append(
                    Suggestion("git add -A && git commit", "commit what was applied to your checkout")
                )
        else:
            why = f"waits for {', '.join(place.waits_for)}" if place.waits_for else "is running"
            details.append(f"{place.spec.name} {why}.")
    code = ExitCode.NEEDS_PERSON if any(p.activity == "delivered" for p in left) else ExitCode.WORK_REMAINS
    return Ending(
        code, f"No spec of the epic {epic} can start now.", details, [*suggestions, _start(epic, "go on")]
    )


def _one(epics: Epics, epic: str, name: str, request: StartRequest) -> StartRequest | Ending:
    places = {place.spec.name: place for place in epics.places(epic)}
    if name not in places:
        raise RalphError(f"The epic {epic} has no spec {name!r}.", f"Its specs: {', '.join(places)}.")
    place = places[name]
    if place.state == "complete" and not request.first:
        return Ending(
            ExitCode.FINISHED, f"The spec {name} is complete.", [], [_start(epic, "build any others")]
        )
    if place.state == "blocked":
        raise RalphError(
            f"The spec {name} is blocked: this branch does not hold {', '.join(place.waits_for)} yet.",
            f"Finish and merge that first, or run `{_start(epic, '').command}`.",
        )
    return _request(epics, place, request, whole=False)


def _request(epics: Epics, place: Place, request: StartRequest, *, whole: bool) -> StartRequest:
    spec, session = place.spec, place.session
    variables = {EPIC: place.epic, WHOLE_EPIC: "yes" if whole else "", FOLDER: folder_of(spec.name)}
    if session and session.state.status == "open":
        name = session.name
    else:
        name = next(name for name in numbered(spec.name) if not Address(epics.repo, name).exists())
        variables["briefing"] = handover.briefing(epics, place)
    return replace(
        request,
        goal=spec.goal,
        prd=None,
        name=name,
        workflow=WORKFLOW,
        base=epics.base,
        variables=request.variables | variables,
    )

"""Spec folders, and the sessions that work in them."""

from contextlib import suppress

from gitralph.errors import RalphError
from gitralph.git import Repo
from gitralph.session.store import Session, all_sessions
from gitralph.workflow.definition import FOLDER

WORKFLOW = "spec"


def latest_sessions(repo: Repo) -> dict[str, Session]:
    """For each spec folder, its open session, or else its last."""
    found = []
    for session in all_sessions(repo):
        with suppress(RalphError):  # `list` reports a damaged one
            if session.state.workflow == WORKFLOW:
                found.append(session)
    found.sort(key=lambda session: (session.state.status == "open", session.state.created))
    return {session.state.options.variables.get(FOLDER, ""): session for session in found}

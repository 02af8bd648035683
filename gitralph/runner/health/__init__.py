"""What `doctor` checks. It changes no session and calls no model."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitralph import config
from gitralph.config import Settings
from gitralph.errors import RalphError
from gitralph.git import Repo, toplevel
from gitralph.runner.health import integrity, machine, project
from gitralph.runner.health.check import Check, failure
from gitralph.session.address import Address, current_name, find, session_names
from gitralph.session.store import Session
from gitralph.session.worktree import users_repo
from gitralph.workflow import consent
from gitralph.workflow.standing import Standing

__all__ = ["Check", "Examination"]


class Examination:
    """`repo`, `sessions` and `settings` are filled in as the checks find them."""

    def __init__(self, folder: Path, name: str | None, *, run_gates: bool) -> None:
        self._folder, self._name, self._run_gates = folder, name, run_gates
        self.repo: Repo | None = None
        self.sessions: list[str] = []
        self.settings = Settings()

    def checks(self) -> Iterator[Check]:
        try:
            yield from machine.git(self._folder)
        except FileNotFoundError:
            yield Check("git", "fail", "git is not on PATH.", "Install git 2.39 or newer.")
            return
        chosen = None
        try:
            here = Repo.discover(self._folder)
        except RalphError as error:
            if self._name or self._run_gates or toplevel(self._folder):
                yield failure("project", error)
            else:
                yield Check("project", "note", "Not in a checkout, so gates and sessions are not checked.")
        else:
            self.repo, self.sessions = users_repo(here), session_names(here)
            wanted = self._name or current_name(here) or len(self.sessions) == 1
            chosen = Address(self.repo, find(here, self._name).name) if wanted else None
        standing = _open_standing(chosen)
        yield self._read_settings(standing)
        yield from machine.agents(self.settings)
        yield machine.storage()
        if self.repo:
            yield from project.examine(self.repo, self.settings, standing, run_gates=self._run_gates)
            for name in self.sessions:
                yield from integrity.examine(
                    Address(self.repo, name), fully=bool(chosen and chosen.name == name)
                )

    def _read_settings(self, standing: Standing | None) -> Check:
        root = self.repo.root if self.repo else None
        try:
            own = config.load(root)
            self.settings = standing.settings if standing else own
        except RalphError as error:
            return failure("settings", error)
        files = [config.user_file(), *([config.project_file(root)] if root else [])]
        sources = [f"those pinned by session {standing.session.name}"] if standing else []
        sources += [str(file) for file in files if file.exists()]
        return Check("settings", "ok", ", ".join(sources) or "the defaults")


def _open_standing(address: Address | None) -> Standing | None:
    """Not of a fetched session that lacks consent: we would run its engine's path and its gates."""
    with suppress(RalphError, ValueError, KeyError):  # the session's own check says what is damaged
        if address and (session := Session(address)).state.status == "open" and not consent.pending(session):
            return Standing(session)
    return None

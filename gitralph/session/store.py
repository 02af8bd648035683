"""The state ref: read at one commit, and appended to by compare-and-swap."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from gitralph.config import Settings, validate
from gitralph.errors import RalphError
from gitralph.git import EMPTY_TREE, Entry, RefMoved, Repo, Update
from gitralph.process import Secrets
from gitralph.session.address import Address, session_names
from gitralph.session.records import SCHEMA_VERSION, Record, State
from gitralph.text import printable

STATE_FILE = "state.json"
PROGRESS_FILE = "progress.md"
T = TypeVar("T")


@dataclass
class Draft:
    """One state commit in the making. `refs` move in the same transaction."""

    state: State
    message: str
    files: dict[str, Entry | bytes | None] = field(default_factory=dict)
    refs: list[Update] = field(default_factory=list)


class Version(NamedTuple):
    oid: str
    tree: str
    state: State


def record_path(number: int) -> str:
    # Folders of a hundred keep each commit's new trees small, however long the session is.
    return f"iterations/{number // 100:03}/{number:05}.json"


def artifact_path(number: int, name: str) -> str:
    return f"artifacts/{number}/{name}"


class Session:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.repo = address.repo
        self.name = address.name
        self.secrets = Secrets.from_env()
        self._version: Version | None = None
        self._records: dict[int, Record] = {}
        self._folders_read: set[str] = set()

    @property
    def version(self) -> Version:
        """The state as it was last read or written; `refresh` looks again."""
        return self._version or self.refresh()

    @property
    def state(self) -> State:
        return self.version.state

    @property
    def settings(self) -> Settings:
        return validate(Settings, self.state.settings, f"The settings of session {self.name}")

    def refresh(self) -> Version:
        oid = self.repo.refs.get(self.address.state_ref)
        if oid is None:
            raise RalphError(f"Session {self.name} no longer exists.", "See `git ralph list`.")
        if self._version is None or self._version.oid != oid:
            tree = self.repo.objects.tree_of(oid)
            self._version = Version(oid, tree, self._parse(self.repo.objects.read(tree, STATE_FILE) or b""))
        return self._version

    def _parse(self, data: bytes) -> State:
        try:
            stored = json.loads(data)
            if stored["schema_version"] > SCHEMA_VERSION:
                raise RalphError(
                    f"Session {self.name} is stored in format {stored['schema_version']}, "
                    f"and this git ralph reads up to {SCHEMA_VERSION}.",
                    "Upgrade git ralph. The session was not changed.",
                )
            for key in ("settings", "file_settings", "gates"):
                stored[key] = self._with_secrets(stored[key])
            return State.model_validate(stored)
        except (ValueError, KeyError, TypeError, ValidationError):
            ref = self.address.state_ref
            hint = f"Find the last good commit with `git log {ref}`, then `git update-ref {ref} COMMIT`."
            raise RalphError(f"{ref}:{STATE_FILE} is damaged.", hint) from None

    def _with_secrets(self, value: Any) -> Any:
        """A pinned command may hold a secret, which is stored only as the name of its variable."""
        if isinstance(value, dict):
            return {key: self._with_secrets(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_secrets(item) for item in value]
        return self.secrets.restore(value) if isinstance(value, str) else value

    def tip(self) -> str:
        tip = self.repo.refs.get(self.address.branch)
        if tip is None:
            raise RalphError(
                f"The branch {self.address.short_branch} is gone.",
                f"Bring it back with `git ralph revert {self.state.iterations}`, or `git ralph cancel` the session.",
            )
        return tip

    def base_tip(self) -> str | None:
        return self.repo.refs.get(self.state.base) if self.state.base else None

    def read(self, path: str) -> bytes | None:
        return self.repo.objects.read(self.version.tree, path)

    def entry(self, path: str) -> Entry | None:
        return self.repo.objects.entry(self.version.tree, path)

    def record(self, number: int) -> Record | None:
        if number not in self._records and (data := self.read(record_path(number))):
            self._records[number] = Record.model_validate_json(data)
        return self._records.get(number)

    def records(self) -> list[Record]:
        """Every iteration, on the branch or not, by number."""
        objects, folders = self.repo.objects, self.entry("iterations")
        for folder in objects.children(folders.oid).values() if folders else ():
            if folder.oid not in self._folders_read:
                for name, entry in objects.children(folder.oid).items():
                    if (number := int(name.removesuffix(".json"))) not in self._records:
                        self._records[number] = Record.model_validate_json(objects.blob(entry.oid))
                self._folders_read.add(folder.oid)
        return [self._records[number] for number in sorted(self._records)]

    def create(self, draft: Draft) -> None:
        self._commit(draft, None)

    def write(self, message: str, change: Callable[[Draft], T]) -> T:
        """Append one commit. `change` runs again on the newer state if another process wrote first."""
        while True:
            version = self.refresh()
            draft = Draft(State.model_validate_json(version.state.model_dump_json()), message)
            result = change(draft)
            try:
                self._commit(draft, version)
            except RefMoved:
                if self.refresh().oid == version.oid:
                    raise
            else:
                return result

    def _commit(self, draft: Draft, parent: Version | None) -> None:
        text = draft.state.model_dump_json(indent=1, exclude_defaults=False) + "\n"
        files = {**draft.files, STATE_FILE: text.encode()}
        scrubbed = {
            path: self.secrets.scrub(value) if isinstance(value, bytes) else value
            for path, value in files.items()
        }
        tree = self.repo.objects.edit(parent.tree if parent else EMPTY_TREE, scrubbed)
        message = printable(self.secrets.redact(draft.message)).rstrip() + "\n"
        oid = self.repo.write_commit(tree, [parent.oid] if parent else [], message)
        self.repo.refs.update(
            *draft.refs, Update(self.address.state_ref, oid, parent.oid if parent else None)
        )
        self._version = Version(oid, tree, draft.state)


def stored_state(repo: Repo, name: str | None) -> State | None:
    address = Address(repo, name) if name else None
    return Session(address).state if address and address.exists() else None


def all_sessions(repo: Repo) -> list[Session]:
    return [Session(Address(repo, name)) for name in session_names(repo)]

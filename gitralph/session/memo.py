"""What only this clone knows of a session. It lies in the git folder, where no fetch can write."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ConfigDict, ValidationError

from gitralph.session.address import Address
from gitralph.session.records import State, Stored


class Link(Stored):
    """The session's branch on one remote."""

    agreed: str | None = None  # its tip at our last push or fetch
    pushed: list[str] = []  # the latest tips that we put there


class Files(Stored):
    """This clone's files when it last looked. That they differ from another machine's is not an edit."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    settings: dict[str, Any]
    tasks: bytes | None


class Memo(Stored):
    created: float  # tells the session from an earlier one of its name
    unconsented: list[str] = []
    links: dict[str, Link] = {}
    files: Files | None = None  # set once the session has been fetched


def read(address: Address, state: State) -> Memo | None:
    """None for a session that was neither started nor fetched here."""
    try:
        memo = Memo.model_validate_json(address.local_file("memo").read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return memo if memo.created == state.created else None


def files_seen(address: Address, state: State) -> Files | None:
    memo = read(address, state)
    return memo.files if memo else None


def write(address: Address, memo: Memo) -> None:
    draft = address.local_file("memo-new")
    draft.parent.mkdir(exist_ok=True)
    draft.write_text(memo.model_dump_json(), encoding="utf-8")
    draft.replace(address.local_file("memo"))


@contextmanager
def locked(address: Address) -> Iterator[None]:
    """Held from reading the memo to writing it, and so for the whole of a push or fetch."""
    path = address.local_file("sharing")
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield

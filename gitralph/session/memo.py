"""What only this clone knows of a session. It lies in the git folder, where no fetch can write."""

from contextlib import AbstractContextManager
from typing import Any

from pydantic import ConfigDict, ValidationError

from gitralph import files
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
    files.replace_file(address.local_file("memo"), memo.model_dump_json().encode())


def locked(address: Address) -> AbstractContextManager[None]:
    """Held from reading the memo to writing it, and so for the whole of a push or fetch."""
    return files.locked(address.local_file("sharing"))

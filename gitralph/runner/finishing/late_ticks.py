"""Ticks for an untracked task file that was away at the finish, as in a stash."""

from gitralph.files import write_file
from gitralph.runner.finishing import squash
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.workflow.standing import Standing

_MARK = "unticked"


def owe(address: Address) -> None:
    write_file(address.local_file(_MARK), b"")


def deliver(address: Address) -> bool:
    """Whether the file was owed its ticks, and has them now."""
    if not address.local_file(_MARK).exists():
        return False
    standing = Standing(Session(address))
    built = squash.build(standing, standing.session.state.start)
    squash.write_copies(built.users_copies(address.repo.root, None))
    address.local_file(_MARK).unlink()
    return True

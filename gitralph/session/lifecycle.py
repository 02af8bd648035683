"""Closing a session, and removing what it leaves behind."""

from contextlib import suppress

from gitralph.errors import RalphError
from gitralph.files import remove
from gitralph.git import Update
from gitralph.git.checkout import Checkout
from gitralph.session import worktree
from gitralph.session.address import Address
from gitralph.session.store import Draft, Session
from gitralph.session.trash import throw_away


def require_open(session: Session) -> None:
    if (status := session.refresh().state.status) != "open":
        hint = "Add tasks to your task file and run `git ralph start` for a new one."
        raise RalphError(f"Session {session.name} is closed: it was {status}.", hint)


def set_base(session: Session, branch: str) -> None:
    require_open(session)
    ref = f"refs/heads/{branch}"
    if not session.repo.refs.get(ref) or ref == session.address.branch:
        raise RalphError(f"There is no branch {branch!r} to merge into.", "See `git branch`.")

    def change(draft: Draft) -> None:
        draft.state.base = ref

    session.write(f"Take {branch} as the base", change)


def cancel(session: Session) -> None:
    def close(draft: Draft) -> None:
        draft.state.status = "cancelled"

    require_open(session)
    session.write("Cancel the session", close)


def remove_workspaces(address: Address) -> None:
    """Remove what only a run needs. The transcripts and the branch's worktree stay."""
    kept = ("worktree", "checkout", "logs")
    throw_away(address, (child for child in address.folder.glob("*") if child.name not in kept))


def remove_folders(address: Address) -> bool:
    """Remove worktrees and transcripts. False if a person's work keeps the branch's worktree there."""
    gone = worktree.remove(address)
    remove_workspaces(address)
    for name in ("logs", "checkout") if gone else ("logs",):
        remove(address.folder / name)
    for folder in (address.folder, address.folder.parent):
        with suppress(OSError):
            folder.rmdir()
    return gone


def erase(address: Address) -> None:
    """Remove the session altogether, its refs included."""
    refs = address.repo.refs
    if not remove_folders(address) or Checkout.of_branch(address.repo, address.branch):
        hint = f"Commit or drop the edits in {address.worktree}, or leave the branch, then try again."
        raise RalphError(f"{address.short_branch} is still in use.", hint)
    others = refs.under(address.branch, address.namespace)
    state = others.pop(address.state_ref, None)
    refs.update(*(Update(ref, None, oid) for ref, oid in others.items()))
    # Last, so that a crash leaves something to clean again.
    refs.update(Update(address.state_ref, None, state))

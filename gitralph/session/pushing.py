"""Sending a session to a remote, never over another's work."""

from gitralph.errors import ExitCode, RalphError
from gitralph.git.remote import Remote
from gitralph.session import delivery, memo
from gitralph.session.memo import Link
from gitralph.session.mirror import Diverged, Mirror
from gitralph.session.store import Session

_PUSHES_REMEMBERED = 20
_BLOBS_WATCHED = 200


class Behind(RalphError):
    def __init__(self, name: str, remote: str) -> None:
        hint = f"Get it with `git ralph fetch --name {name}`."
        super().__init__(f"{remote} has newer work on session {name}.", hint, ExitCode.NEEDS_PERSON)


def push(session: Session, remote: Remote, *, attempts: bool = False) -> bool:
    """Returns whether the remote lacked anything."""
    address, mirror = session.address, Mirror(remote, session.name)
    with memo.locked(address):
        tip = _snapshot(session)
        theirs = mirror.listing(for_push=True)
        refspecs, leases = _state_refspecs(session, mirror, theirs, attempts), {}
        if (their_tip := theirs.get(address.branch)) != tip:
            refspecs.append(f"{tip}:{address.branch}")
            if their_tip and not session.repo.is_ancestor(their_tip, tip):
                _require_replaceable(session, mirror, theirs, tip)
                leases[address.branch] = their_tip
        if refspecs:
            remote.push(refspecs, leases)
        _remember(session, remote, pushed=tip if their_tip != tip else None, agreed=tip)
    return bool(refspecs)


def push_along(session: Session, remote: Remote, tip: str, *, verify: bool) -> None:
    """Send the state, for a person's `git push` that is about to send the branch at `tip`."""
    mirror = Mirror(remote, session.name)
    with memo.locked(session.address):
        if refspecs := _state_refspecs(session, mirror, mirror.listing(for_push=True), attempts=False):
            remote.push(refspecs, {}, verify=verify)
        _remember(session, remote, pushed=tip, agreed=None)  # their push may yet fail


def _snapshot(session: Session) -> str:
    """A tip that belongs to the state as `session` has read it, although a runner may be writing."""
    while True:
        version, tip = session.refresh(), session.tip()
        if session.repo.refs.get(session.address.state_ref) == version.oid:
            return tip


def pins(session: Session) -> dict[int, str]:
    return {0: session.state.start} | {record.number: record.commit for record in session.records()}


def _state_refspecs(session: Session, mirror: Mirror, theirs: dict[str, str], attempts: bool) -> list[str]:
    address, repo, ours = session.address, session.repo, session.version.oid
    if (their_state := theirs.get(address.state_ref)) and not repo.is_ancestor(their_state, ours):
        mirror.download(theirs)
        if repo.is_ancestor(ours, their_state):
            raise Behind(session.name, mirror.remote.name)
        raise Diverged(mirror, only_branch=False)
    # The state only ever moves forward, and says what the other refs are; so those may be forced.
    wanted = {address.pin(number): commit for number, commit in pins(session).items()}
    wanted |= repo.refs.under(f"{address.namespace}attempts/") if attempts else {}
    refspecs = [] if their_state == ours else [f"{ours}:{address.state_ref}"]
    for ref, oid in wanted.items():
        if theirs.get(ref) != oid:
            refspecs.append(f"+{oid}:{ref}" if ref in theirs else f"{oid}:{ref}")
    return refspecs


def _require_replaceable(session: Session, mirror: Mirror, theirs: dict[str, str], tip: str) -> None:
    """The remote's tip is our own push, or one that we fetched and that holds only iterations, which stay pinned."""
    repo, their_tip = session.repo, theirs[session.address.branch]
    known = memo.read(session.address, session.state)
    link = known.links.get(mirror.remote.label, Link()) if known else Link()
    if their_tip in link.pushed:
        return
    mirror.download(theirs)
    if their_tip == link.agreed:
        pinned = set(pins(session).values())
        dropped = map(repo.objects.commit, repo.first_parents(their_tip, tip))
        if all(commit.oid in pinned or delivery.is_delivery(commit, session.name) for commit in dropped):
            return
    elif repo.is_ancestor(tip, their_tip):
        raise Behind(session.name, mirror.remote.name)
    raise Diverged(mirror, only_branch=True)


def _remember(session: Session, remote: Remote, *, pushed: str | None, agreed: str | None) -> None:
    if known := memo.read(session.address, session.state):
        link = known.links.setdefault(remote.label, Link())
        link.agreed = agreed
        link.pushed = [*link.pushed, pushed][-_PUSHES_REMEMBERED:] if pushed else link.pushed
        memo.write(session.address, known)
    watch_for_squash(session)


def watch_for_squash(session: Session) -> None:
    """Write the signs by which the post-merge hook suspects a squash without starting Python."""
    file, objects = session.address.local_file("signs"), session.repo.objects
    if session.state.status != "open":
        file.unlink(missing_ok=True)
        return
    changes = objects.changes(objects.tree_of(session.state.start), objects.tree_of(session.tip()))
    signs = [new.oid for _, _, new in changes if new][:_BLOBS_WATCHED]
    signs.append(f"Ralph-Session: {session.name}")
    if proposal := delivery.proposal(session):
        signs.append(f"(#{proposal.number})")
    file.write_text("\n".join(signs) + "\n", encoding="utf-8")

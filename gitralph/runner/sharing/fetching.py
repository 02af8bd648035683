"""Taking a remote's copy of a session in. Nothing local is lost, and nothing fetched is run."""

from contextlib import suppress
from typing import Literal

from gitralph.errors import RalphError
from gitralph.git import Update
from gitralph.git.remote import Remote
from gitralph.runner.ledger import Ledger
from gitralph.session import memo, pushing, worktree
from gitralph.session.address import check_name
from gitralph.session.lock import runner_lock
from gitralph.session.memo import Files, Link, Memo
from gitralph.session.mirror import Diverged, Mirror
from gitralph.session.store import Session
from gitralph.workflow import consent, plans
from gitralph.workflow.standing import Standing

Arrival = Literal["new", "updated", "up to date", "ahead here", "closed on both sides"]


def names_on(remote: Remote) -> list[str]:
    parts = (ref.split("/") for ref in remote.refs("refs/ralph/*/state"))
    return [part[2] for part in parts if len(part) == 4]


def fetch(remote: Remote, name: str, *, prefer_theirs: bool = False) -> Arrival:
    mirror = Mirror(remote, check_name(remote.repo, name))
    address, refs = mirror.local, remote.repo.refs
    listing = mirror.listing()
    if address.state_ref not in listing:
        raise RalphError(f"{remote.name} has no session named {name!r}.", "Send it with `git ralph push`.")
    mirror.download(listing)
    theirs = _checked(mirror)
    mirror.complete(listing)
    their_tip = refs.get(mirror.branch) if address.branch in listing else None
    with runner_lock(address), memo.locked(address):
        ours = Session(address) if address.exists() else None
        known = consent.memo_of(ours) if ours else Memo(created=0)
        link = known.links.setdefault(remote.label, Link())
        takes_state = prefer_theirs or _is_newer(theirs, ours)
        if ours and not takes_state and not remote.repo.is_ancestor(theirs.version.oid, ours.version.oid):
            if "open" not in (ours.state.status, theirs.state.status):
                return "closed on both sides"
            raise Diverged(mirror, only_branch=False)
        old = refs.get(address.branch)
        if not their_tip:  # a forge deletes the branch of a merged pull request
            tip = old or list(pushing.pins(theirs).values())[-1]
        else:
            tip = (
                their_tip if prefer_theirs or not old else _choose(mirror, link, old, their_tip, takes_state)
            )
        if takes_state:
            _expect(known, ours, theirs)
            memo.write(address, known)  # first, so that a crash leaves nothing that runs unasked
        _move_branch(mirror, old, tip)
        if takes_state:
            _take_state(mirror, theirs, listing)
        link.agreed = their_tip
        memo.write(address, known)
        _settle(mirror)
    if not ours:
        return "new"
    if takes_state or tip != old:
        return "updated"
    return "up to date" if (ours.version.oid, tip) == (theirs.version.oid, their_tip) else "ahead here"


def _checked(mirror: Mirror) -> Session:
    session, repo = Session(mirror), mirror.repo
    state = session.state
    try:
        commits = pushing.pins(session).values()
        sound = all(repo.refs.get(f"{commit}^{{commit}}") == commit for commit in commits)
        consent.commands(session)
    except (ValueError, KeyError, TypeError):
        sound = False
    based = state.base is None or (state.base.startswith("refs/heads/") and repo.is_ref_name(state.base))
    if not (sound and based and state.name == mirror.name):
        hint = "Run `git ralph push` where it is whole."
        raise RalphError(f"Session {mirror.name} on {mirror.remote.name} is incomplete or damaged.", hint)
    return session


def _is_newer(theirs: Session, ours: Session | None) -> bool:
    new, old = theirs.version.oid, ours.version.oid if ours else None
    return old is None or (old != new and theirs.repo.is_ancestor(old, new))


def _choose(mirror: Mirror, link: Link, ours: str, theirs: str, their_state_is_newer: bool) -> str:
    """The side that has moved wins, also where it moved back."""
    if ours == link.agreed or (their_state_is_newer and ours in link.pushed[-1:]):
        return theirs
    if theirs == link.agreed or theirs in link.pushed or mirror.repo.is_ancestor(theirs, ours):
        return ours
    if mirror.repo.is_ancestor(ours, theirs):
        return theirs
    raise Diverged(mirror, only_branch=True)


def _expect(known: Memo, ours: Session | None, theirs: Session) -> None:
    """Note what the new state brings that needs consent, and how our own files look before it."""
    arriving = set(consent.commands(theirs)) - set(consent.commands(ours) if ours else ())
    known.unconsented = sorted({*known.unconsented, *arriving})
    if known.created != theirs.state.created or not ours:
        known.files = consent.own_files(theirs)
    elif not known.files:
        known.files = Files(settings=ours.state.file_settings, tasks=ours.read(plans.SOURCE))
    known.created = theirs.state.created


def _keep(mirror: Mirror, commit: str, successor: str | None) -> None:
    if not (successor and mirror.repo.is_ancestor(commit, successor)):
        ref = mirror.local.saved(commit)
        mirror.repo.refs.update(Update(ref, commit, mirror.repo.refs.get(ref)))


def _move_branch(mirror: Mirror, old: str | None, new: str) -> None:
    if old is None:
        mirror.repo.refs.update(Update(mirror.local.branch, new, None))
    elif old != new:
        _keep(mirror, old, new)
        worktree.move_branch(mirror.local, old, new, insist=False)


def _take_state(mirror: Mirror, theirs: Session, listing: dict[str, str]) -> None:
    address, refs = mirror.local, mirror.repo.refs
    attempts = f"{address.namespace}attempts/"
    have = refs.under(f"{address.namespace}iterations/", attempts, address.state_ref)
    wanted: dict[str, str | None] = {}
    if (old := have.get(address.state_ref)) and not mirror.repo.is_ancestor(old, theirs.version.oid):
        wanted = dict.fromkeys(have)  # our numbers mean other iterations there
        del wanted[address.state_ref]
    wanted |= {address.pin(number): commit for number, commit in pushing.pins(theirs).items()}
    wanted |= {r: oid for r, oid in listing.items() if r.startswith(attempts) and oid in mirror.repo.objects}
    wanted[address.state_ref] = theirs.version.oid
    updates = [Update(ref, new, have.get(ref)) for ref, new in wanted.items() if new != have.get(ref)]
    for update in updates:
        if update.old:
            _keep(mirror, update.old, update.new)
    refs.update(*updates[:-1])
    refs.update(*updates[-1:])  # the state comes last, so that it never names what a crash left out


def _settle(mirror: Mirror) -> None:
    session, refs = Session(mirror.local), mirror.repo.refs
    base, is_open = session.state.base, session.state.status == "open"
    # An unborn branch that is checked out would get a commit without its files.
    if is_open and base and not refs.get(base) and base != mirror.repo.current_branch():  # noqa: SIM102
        if tip := refs.get(mirror.base):
            refs.update(Update(base, tip, None))
    pushing.watch_for_squash(session)
    with suppress(RalphError):  # its workflow may be a file that this clone lacks; `start` will say so
        Ledger(Standing(session)).restore_notes()

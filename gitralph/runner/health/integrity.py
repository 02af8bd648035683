"""Checks of a session: that its refs, records, notes, locks and worktree agree."""

from collections.abc import Iterable, Iterator

from gitralph.errors import RalphError
from gitralph.git import short_name
from gitralph.git.checkout import Checkout
from gitralph.git.notes import without_note
from gitralph.runner.health.check import Check, failure
from gitralph.session.address import NOTES_REF, Address
from gitralph.session.lock import ref_locks, runner_pid
from gitralph.session.store import Session
from gitralph.session.worktree import rejoining, worktree_locks
from gitralph.text import count, one_line
from gitralph.workflow import consent
from gitralph.workflow.standing import Standing


def examine(address: Address, *, fully: bool) -> list[Check]:
    """Unless `fully`, only that its state can be read; nothing is said if it can."""
    session = Session(address)
    try:
        state = session.state
        if not fully:
            return []
        running = runner_pid(address) is not None
        problems = list(_records(session))
        if state.status == "open":
            standing = Standing(session)
            problems += _consent(session)
            problems += _branch(standing)
            problems += () if running else _leftovers(standing)
            problems += _worktree(address)
    except RalphError as error:
        return [failure("session", error)]
    except (ValueError, KeyError) as error:
        text = f"{address.name} has a record or an object that cannot be read"
        return [Check("session", "fail", text, _repair(address), one_line(str(error)))]
    facts = (
        f"{address.name}: {'running' if running else state.status}, {count(state.iterations, 'iteration')}"
    )
    if problems:
        return [Check("session", "note", facts), *problems]
    return [Check("session", "ok", f"{facts}; its refs and records agree")]


def _repair(address: Address) -> str:
    return f"Run `git fsck`, and find the last good commit in `git log {address.state_ref}`."


def _numbers(numbers: Iterable[int]) -> str:
    return one_line(", ".join(map(str, numbers)), 60)


def _records(session: Session) -> Iterator[Check]:
    address, state, objects = session.address, session.state, session.repo.objects
    records, refs = session.records(), session.repo.refs.under(address.namespace)
    known = {record.number for record in records} | set(state.running)
    if missing := [number for number in range(1, state.iterations + 1) if number not in known]:
        yield Check("records", "fail", f"no record of iteration {_numbers(missing)}", _repair(address))
    if lost := [record.number for record in records if record.commit not in objects]:
        remedy = "`git ralph fetch` brings it back if the session was pushed."
        yield Check("pins", "fail", f"the commit of iteration {_numbers(lost)} is gone", remedy)
    loose = [r for r in records if r.commit in objects and refs.get(address.pin(r.number)) != r.commit]
    if loose:
        commands = [f"git update-ref {address.pin(record.number)} {record.commit}" for record in loose]
        text = (
            f"iteration {_numbers(record.number for record in loose)} is not pinned, so a reset can lose it"
        )
        yield Check("pins", "warn", text, "\n".join(commands))


def _consent(session: Session) -> Iterator[Check]:
    if lines := consent.pending(session):
        text = "it was fetched and lacks your consent, so your own settings and gates were checked instead"
        yield Check("consent", "warn", text, "`git ralph start` asks for it.", "\n".join(lines))


def _branch(standing: Standing) -> Iterator[Check]:
    base = standing.session.state.base
    if base and standing.repo.head() and not standing.repo.refs.get(base):
        text = f"its base, {short_name(base)}, is gone"
        yield Check("branch", "warn", text, "Deliver it with `git ralph merge --into BRANCH`.")
    if standing.unchecked:
        text = f"{count(len(standing.unchecked), 'commit')} made by hand must be checked before counting"
        yield Check("branch", "warn", text, "`git ralph start` checks them.")


def _leftovers(standing: Standing) -> Iterator[Check]:
    """What a killed runner leaves. While one runs, the same things come and go."""
    address, repo = standing.session.address, standing.repo
    if unfinished := standing.session.state.running:
        text = f"a runner ended in the middle of iteration {_numbers(unfinished)}"
        yield Check("records", "warn", text, "`git ralph start` keeps its work and goes on.")
    if bare := without_note(repo, NOTES_REF, standing.history.commits.values()):
        yield Check(
            "notes", "warn", f"no note on {count(len(bare), 'commit')}", "`git ralph start` writes them."
        )
    locks = [*ref_locks(address), *worktree_locks(address)]
    if held := [str(lock) for lock in locks if lock.exists()]:
        remedy = "If no git command is running, `git ralph start` removes them."
        yield Check("locks", "warn", f"{count(len(held), 'lock file')} in the way", remedy, "\n".join(held))


def _worktree(address: Address) -> Iterator[Check]:
    if Checkout.of_branch(address.repo, address.branch):
        return
    if not address.worktree.exists():
        yield Check("worktree", "warn", "the branch's worktree is gone", "`git ralph path` makes it again.")
    elif Checkout(address.worktree).head() is None:
        remedy = "`git ralph path` moves its files aside, and makes it again."
        yield Check("worktree", "warn", "the branch's worktree has lost its repository", remedy)
    else:
        remedy = rejoining(address)
        yield Check("worktree", "warn", "the branch's worktree is off the branch", remedy)

"""Completing what a killed runner left half done."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitralph.git.workspace import Workspace
from gitralph.process import reap
from gitralph.runner.context import Context, owner
from gitralph.runner.control import Control
from gitralph.runner.events import Emit
from gitralph.runner.job import Outcome
from gitralph.runner.ledger import Ledger
from gitralph.runner.pool import claim_file, slots_folder
from gitralph.runner.turn import capture
from gitralph.session import worktree
from gitralph.session.address import Address
from gitralph.session.lifecycle import require_open
from gitralph.session.lock import clear_stale_ref_locks, runner_lock
from gitralph.session.records import Record, Started
from gitralph.session.store import Session
from gitralph.workflow.standing import Standing


@contextmanager
def exclusive(address: Address, control: Control) -> Iterator[None]:
    """Be the session's one runner, with nothing left of an earlier one."""
    with control.handling_signals(), runner_lock(address):
        if address.exists():
            reap(owner(address))
            worktree.clear_stale_locks(address)
        clear_stale_ref_locks(address)
        yield


@contextmanager
def taken_over(address: Address, emit: Emit) -> Iterator[tuple[Context, Ledger]]:
    """An open session, for a command that works in it without the loop."""
    control, session = Control(), Session(address)
    with exclusive(address, control):
        require_open(session)
        standing = Standing(session)
        context, ledger = Context.of(standing, emit, control.cancel), Ledger(standing, emit)
        recover(context, ledger)
        yield context, ledger


def recover(context: Context, ledger: Ledger) -> None:
    standing, objects = ledger.standing, context.repo.objects
    running = dict(standing.session.state.running)
    recorded = [record for number in running if (record := standing.session.record(number))]
    for record in recorded:
        if not record.by_hand and objects.commit(record.commit).parent == standing.tip:
            ledger.advance(standing.tip, record.commit)
        ledger.close(record)
        del running[record.number]
    _salvage(context, ledger, running)
    for number, started in running.items():
        record = Record(
            number=number,
            step=started.step,
            result="interrupted",
            task=started.task,
            title=started.title,
            attempt=started.attempt,
            started=started.time,
            feedback="The runner ended before this iteration did.",
        )
        ledger.land(Outcome(record, standing.tree), "")
    ledger.write_notes()
    ledger.restore_notes()


def _salvage(context: Context, ledger: Ledger, running: dict[int, Started]) -> None:
    """Keep the files of turns that were under way."""
    objects, plan = context.repo.objects, ledger.standing.plan
    for claim in slots_folder(context.address).glob(claim_file(slots_folder(context.address) / "*").name):
        number = int(claim.read_text() or 0)
        folder = claim.with_suffix("")
        if number in running and (folder / ".git").is_dir():
            # A candidate that never landed may have been collected since.
            start = running[number].parent if running[number].parent in objects else ledger.standing.tip
            workspace = Workspace(context.repo, folder)
            workspace.assume(objects.tree_of(start))
            workspace.overlay = ledger.standing.overlay()
            tree = capture(context.secrets, workspace, workspace.tree)[0]
            if plan and plan.path and running[number].task:
                tree = objects.copy([plan.path], source=workspace.tree, onto=tree)
            ledger.keep(number, start, tree)
        claim.unlink()

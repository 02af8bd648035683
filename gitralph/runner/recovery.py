"""Completing what a killed runner left half done."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitralph.engines import borrowed_files
from gitralph.git.workspace import Unstorable, Workspace
from gitralph.process import reap
from gitralph.runner import spending
from gitralph.runner.context import Context, owner
from gitralph.runner.control import Control
from gitralph.runner.events import Emit, Notice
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
        spend = spending.recall(context.address, number)
        record = Record(
            number=number,
            step=started.step,
            result="interrupted",
            task=started.task,
            title=started.title,
            attempt=started.attempt,
            started=started.time,
            seconds=spend.seconds,
            spend=spend,
            feedback="The runner ended before this iteration did.",
        )
        ledger.land(Outcome(record, standing.tree), "")
    ledger.write_notes()
    ledger.restore_notes()


def _salvage(context: Context, ledger: Ledger, running: dict[int, Started]) -> None:
    """Keep the files of turns that were under way."""
    slots = slots_folder(context.address)
    for claim in slots.glob(claim_file(slots / "*").name):
        number, folder = int(claim.read_text() or 0), claim.with_suffix("")
        if number in running and (folder / ".git").is_dir():
            try:
                _keep_files(context, ledger, Workspace(context.repo, folder), number, running[number])
            except Unstorable as error:
                context.emit(Notice(f"The files of iteration {number} are not kept: {error}."))
        claim.unlink()


def _keep_files(context: Context, ledger: Ledger, workspace: Workspace, number: int, turn: Started) -> None:
    objects, standing = context.repo.objects, ledger.standing
    # A candidate that never landed may have been collected since.
    start = turn.parent if turn.parent in objects else standing.tip
    workspace.assume(objects.tree_of(start))
    workspace.overlay = standing.overlay()
    tree = capture(context.secrets, workspace, workspace.tree)[0]
    not_its_work = borrowed_files(workspace.path)
    if standing.plan and standing.plan.path and turn.task:
        not_its_work.append(standing.plan.path)
    ledger.keep(number, start, objects.copy(not_its_work, source=workspace.tree, onto=tree))

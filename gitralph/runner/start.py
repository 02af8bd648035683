"""One run of `git ralph start`: open the session, check the ground, run the loop."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from gitralph.config import Finish
from gitralph.errors import ExitCode, Interrupted, RalphError
from gitralph.git import EMPTY_TREE, Update
from gitralph.git.remote import Remote
from gitralph.process import reap
from gitralph.runner import banner, consent, endings, pull_request, steering
from gitralph.runner.adoption import adopt
from gitralph.runner.context import Aide, Context, owner
from gitralph.runner.control import Control
from gitralph.runner.events import Activity, Emit, Ending, Notice, Opened, Suggestion
from gitralph.runner.finish import Red, finish
from gitralph.runner.intake import take_in
from gitralph.runner.ledger import Ledger
from gitralph.runner.loop import Loop
from gitralph.runner.opening import Opening
from gitralph.runner.recovery import recover
from gitralph.runner.steps import remarks
from gitralph.session import lifecycle, worktree
from gitralph.session.address import Address
from gitralph.session.lock import clear_stale_ref_locks, runner_lock
from gitralph.session.records import Gate
from gitralph.session.store import Draft, Session
from gitralph.text import one_line, tail
from gitralph.workflow.briefing import rehearse
from gitralph.workflow.position import Approval, Work
from gitralph.workflow.standing import Standing

_ABSENT = re.compile(
    r"no such file|not found|could not find|ENOENT|No rule to make|No module named", re.IGNORECASE
)
_NO_TESTS_HINT = "Give the command with --test-cmd, or run without tests with --no-tests."


@contextmanager
def exclusive(address: Address, control: Control) -> Iterator[None]:
    """Be the session's one runner, with nothing left of an earlier one."""
    with control.handling_signals(), runner_lock(address):
        if address.exists():
            reap(owner(address))
            worktree.clear_stale_locks(address)
        clear_stale_ref_locks(address)
        yield


def make_context(opening: Opening, emit: Emit, control: Control) -> Context:
    """Refuses all that can be refused before anything is written or run."""
    if not opening.is_new:
        consent.require(Session(opening.address), opening.state)
    if opening.settings.finish == "pr" or opening.settings.push_after_commit:
        Remote.named(opening.address.repo, opening.settings.remote)
    declared = opening.task_list.commands if opening.task_list else ()
    context = Context(opening.address, opening.settings, opening.workflow, declared, emit, control.cancel)
    _ = context.agents
    rehearse(opening.workflow, context.prompts, opening.state, opening.settings)
    return context


def start(opening: Opening, emit: Emit, aides: Mapping[str, Aide] = {}) -> Ending:
    if ending := _nothing_new(opening):
        return ending
    control, address = Control(), opening.address
    context = make_context(opening, emit, control)
    context.aides = aides
    with exclusive(address, control), control.time_limit(opening.settings.max_time):
        session = Session(address)
        if opening.is_new:
            _create(session, opening)
        try:
            ledger = _resume(context, session, opening)
            failure = _get_ready(context, ledger.standing)
        except RalphError:
            if opening.is_new:
                lifecycle.erase(address)
            raise
        standing = ledger.standing
        if opening.is_new and opening.workflow.needs_tasks and not standing.progress.open and not failure:
            lifecycle.erase(address)
            return _all_done(opening)
        ending = pull_request.with_draft(ledger, Loop(context, ledger, control, failure).run())
        ending = replace(ending, stop_asked=control.stopping or control.cancel.is_set())
        ledger.write_notes()
        steps = endings.step_outcomes(standing) if len(opening.workflow.steps) > 1 else []
        leftovers = endings.left_for_a_person(standing) if ending.wants != "approval" else []
        return replace(ending, steps=steps, details=[*ending.details, *leftovers, *remarks(standing)])


def _get_ready(context: Context, standing: Standing) -> str:
    """Show the banner, and make the branch's worktree while the first gates run."""
    context.address.make_current()
    context.emit(banner.opened(context, standing))
    with ThreadPoolExecutor(1) as meanwhile:
        made = meanwhile.submit(worktree.ensure, context.address)
        try:
            failure = _baseline(context, standing)
        except Interrupted:
            failure = "The gates were interrupted."  # the loop says why it ends
        finally:
            context.pool.settle()
        made.result()
    return failure


def _nothing_new(opening: Opening) -> Ending | None:
    """A session that was delivered is not done over."""
    before, task_list = opening.follows, opening.task_list
    if not before or before.status == "cancelled":
        return None
    if task_list:
        return (
            None
            if any(not task.done and not task.optional for task in task_list.tasks)
            else _all_done(opening)
        )
    if not before.goal:
        return None
    again = Suggestion("git ralph start --name NEW ...", "do it again")
    return Ending(ExitCode.FINISHED, f"This goal was {before.status} as session {before.name}.", [], [again])


def _all_done(opening: Opening) -> Ending:
    more = Suggestion("git ralph start", "once you have added tasks")
    return Ending(ExitCode.FINISHED, f"Every task in {opening.state.task_file} is done.", [], [more])


def _create(session: Session, opening: Opening) -> None:
    state = opening.state.model_copy(deep=True)
    if not state.start:  # a branch needs a commit to start from, and the user's stays unborn
        state.start = session.repo.write_commit(EMPTY_TREE, [], "chore: start from nothing\n", public=True)
    what = one_line(state.goal or state.task_file or state.workflow, 80)
    consent.started_here(session.address, state)
    session.create(Draft(state, f"Open session {state.name}: {what}"))


def _resume(context: Context, session: Session, opening: Opening) -> Ledger:
    """Complete what a crash left, then pin this start's settings, files and gates."""
    _place_branch(session, follow_head=not opening.is_new)
    standing = Standing(session, opening.workflow)
    ledger = Ledger(standing, context.emit)
    recover(context, ledger)
    gates = choose_gates(context, standing.tree, session.state.gates if opening.keeps_gates else [])

    def pin(draft: Draft) -> None:
        state, wanted = draft.state, opening.state
        state.settings, state.file_settings, state.options = (
            wanted.settings,
            wanted.file_settings,
            wanted.options,
        )
        state.gates, state.granted = gates, state.iterations
        draft.files |= {f"supplied/{step}": data for step, data in opening.supplied.items()}
        take_in(standing, draft)

    session.write("Pin the settings, gates and tasks", pin)
    consent.note_files(session)
    ledger.refresh_views("Start the run" if opening.is_new else "Resume the run")
    if opening.first:
        steering.enter(ledger, opening.first)
    return ledger


def _place_branch(session: Session, *, follow_head: bool) -> None:
    """Until its first iteration, a session has the branch made for it, at the base's latest commit."""
    address, refs, state = session.address, session.repo.refs, session.state
    if state.iterations:
        return
    tip = refs.get(address.branch)
    if tip is None:
        refs.update(Update(address.branch, tip := state.start, None))
    latest = refs.get(state.base) if follow_head and state.base and tip == state.start else None
    if latest and latest != tip:
        worktree.move_branch(address, tip, latest)
        session.write(
            "Start from the base's latest commit", lambda draft: setattr(draft.state, "start", latest)
        )
    if (pinned := refs.get(address.pin(0))) != session.state.start:
        refs.update(Update(address.pin(0), session.state.start, pinned))


def choose_gates(context: Context, tree: str, pinned: list[Gate]) -> list[Gate]:
    checker = context.checker
    if any(gate.kind == "test" for gate in pinned) and not checker.is_new_project(tree):
        return pinned
    gates = checker.detect(tree)
    if not any(gate.kind == "test" for gate in gates) and _needs_tests(context, tree):
        raise RalphError(
            "No test command was found, so nothing could show that a task is done.", _NO_TESTS_HINT
        )
    return gates


def _needs_tests(context: Context, tree: str) -> bool:
    changes_code = any(step.kind == "tasks" or step.writes for step in context.workflow.steps)
    return changes_code and not context.settings.no_tests and not context.checker.is_new_project(tree)


def _baseline(context: Context, standing: Standing) -> str:
    """Run the gates before any agent is paid. Returns their failure, where the run may go on despite it."""
    state, tree = standing.session.state, standing.tree
    if not state.gates:
        return ""
    context.emit(Activity(0, "gate", "gates, before the first task"))
    with context.pool.borrow(standing.overlay()) as workspace:
        report = context.checker.baseline(
            workspace,
            state.gates,
            tree,
            standing.tip,
            owed=standing.progress.owed,
        )
    untouched = tree == standing.base_tree()
    if report.empty and report.failure and untouched and _needs_tests(context, tree):
        raise RalphError(tail(report.failure, 3000), _NO_TESTS_HINT)
    not_written_yet = _ABSENT.search(report.failure) and context.checker.is_new_project(tree)
    if report.ok or report.empty or not_written_yet:
        return ""
    only_repair = context.workflow.needs_tasks and not standing.progress.open
    if untouched and not context.settings.allow_red and not only_repair:
        hint = "Fix that and commit it, give another --test-cmd, or start anyway with --allow-red."
        raise RalphError(f"The gates fail before any task has run:\n\n{tail(report.failure, 3000)}\n", hint)
    context.emit(Notice("The gates fail on the branch as it is; the agent is told."))
    return report.failure


def dry_run(opening: Opening) -> Opened:
    """The banner of the run that `start` would make. Writes nothing and calls no agent."""
    context, state = make_context(opening, lambda event: None, Control()), opening.state
    task_list, tree = (
        opening.task_list,
        context.repo.objects.tree_of(state.start) if state.start else EMPTY_TREE,
    )
    still_open = sum(not task.done and not task.optional for task in task_list.tasks) if task_list else 0
    if not opening.is_new:
        standing = Standing(Session(opening.address), opening.workflow)
        tree, still_open = standing.tree, len(standing.progress.open)
        task_list = standing.plan.tasks if standing.plan else None
    gates = choose_gates(context, tree, state.gates if opening.keeps_gates else [])
    return Opened(
        state.name, banner.describe(context, state, gates, task_list, still_open), 0, still_open, state.spend
    )


def merge(address: Address, emit: Emit, how: Finish, *, into: str | None, partial: bool) -> Ending:
    """Deliver a session at a person's word, which accepts its flagged changes."""
    control, session = Control(), Session(address)
    with exclusive(address, control):
        lifecycle.require_open(session)
        consent.require(session)
        if into:
            lifecycle.set_base(session, into)
        standing = Standing(session)
        context = Context(address, standing.settings, standing.workflow, (), emit, control.cancel)
        ledger = Ledger(standing, emit)
        recover(context, ledger)
        if standing.progress.open and not partial:  # the user may have ticked them since
            session.write("Take in the task file", lambda draft: take_in(standing, draft))
            standing.refresh()
        while not control.cancel.is_set():
            if standing.unchecked:
                result = adopt(context, ledger, standing.unchecked[0])
                ledger.write_notes()
            elif not partial and (standing.progress.open or isinstance(standing.action, Work | Approval)):
                return endings.unfinished(standing)
            else:
                outcome = finish(context, ledger, how, control.cancel.is_set, accept_flags=True)
                result = endings.still_red(outcome.failure) if isinstance(outcome, Red) else outcome
            if result:
                return result
        raise Interrupted

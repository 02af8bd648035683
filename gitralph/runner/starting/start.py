"""One run of `git ralph start`: open the session, check the ground, run the loop."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gitralph.engines import NoEngine
from gitralph.errors import ExitCode, Interrupted, RalphError
from gitralph.git.remote import Remote
from gitralph.runner import endings
from gitralph.runner.concluding import remarks
from gitralph.runner.context import Aide, Context
from gitralph.runner.control import Control
from gitralph.runner.events import Emit, Ending, Notice, Opened, Suggestion
from gitralph.runner.finishing import pull_request
from gitralph.runner.loop import Loop
from gitralph.runner.recovery import exclusive
from gitralph.runner.starting import banner
from gitralph.runner.starting.baseline import choose_gates, run_baseline
from gitralph.runner.starting.opening import Opening
from gitralph.runner.starting.pinning import create, resume
from gitralph.session import lifecycle, worktree
from gitralph.session.store import Session
from gitralph.workflow import consent
from gitralph.workflow.briefing import rehearse
from gitralph.workflow.carrying import uncommitted
from gitralph.workflow.standing import Standing


def start(opening: Opening, emit: Emit, aides: Mapping[str, Aide] = {}) -> Ending:
    if ending := _nothing_new(opening):
        return ending
    control, address = Control(), opening.address
    context = make_context(opening, emit, control)
    context.aides = aides
    with exclusive(address, control), control.time_limit(opening.settings.max_time):
        session = Session(address)
        if opening.is_new:
            create(session, opening)
        try:
            ledger = resume(context, session, opening)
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


def dry_run(opening: Opening) -> Opened:
    """The banner of the run that `start` would make. Writes nothing and calls no agent."""
    try:
        context, state = make_context(opening, lambda event: None, Control()), opening.state
    except NoEngine as error:  # the rest is still worth seeing
        stand_in = opening.settings.model_copy(update={"agent_cmd": "true", "max_cost": None})
        shown = dry_run(replace(opening, settings=stand_in))
        return replace(
            shown, facts=[(key, error.message if key == "engine" else text) for key, text in shown.facts]
        )
    tree = context.repo.objects.tree_of(state.start)
    task_list = opening.task_list
    still_open = len(task_list.due) if task_list else 0
    if not opening.is_new:
        standing = Standing(Session(opening.address), opening.workflow)
        tree, still_open = standing.tree, len(standing.progress.open)
        task_list = standing.plan.tasks if standing.plan else None
    gates = choose_gates(context, tree, state.gates if opening.keeps_gates else [])
    facts = banner.describe(context, state, gates, task_list, still_open)
    facts += banner.carried_fact(uncommitted(context.repo, state, opening.workflow))
    return Opened(state.name, facts, 0, still_open, state.spend)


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


def _get_ready(context: Context, standing: Standing) -> str:
    """Show the banner, and make the branch's worktree while the first gates run."""
    context.address.make_current()
    context.emit(banner.opened(context, standing))
    with ThreadPoolExecutor(1) as meanwhile:
        made = meanwhile.submit(worktree.ensure, context.address)
        try:
            failure = run_baseline(context, standing)
        except Interrupted:
            failure = "The gates were interrupted."  # the loop says why it ends
        finally:
            context.pool.settle()
        made.result()
    for line in worktree.orphans(context.address):
        context.emit(Notice(line))
    return failure


def _nothing_new(opening: Opening) -> Ending | None:
    """A session that was delivered is not done over."""
    before, task_list = opening.follows, opening.task_list
    if not before or before.status == "cancelled":
        return None
    if task_list:
        return None if task_list.due else _all_done(opening)
    if not before.goal or before.options.first:  # a slice is not the whole goal
        return None
    again = Suggestion("git ralph start --name NEW ...", "do it again")
    return Ending(ExitCode.FINISHED, f"This goal was {before.status} as session {before.name}.", [], [again])


def _all_done(opening: Opening) -> Ending:
    more = Suggestion("git ralph start", "once you have added tasks")
    return Ending(ExitCode.FINISHED, f"Every task in {opening.state.task_file} is done.", [], [more])

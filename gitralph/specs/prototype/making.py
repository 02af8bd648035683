"""Answering a design question with throwaway code.

The code lies in a folder outside the repository and no ref reaches it, so that no push can send it.
"""

from dataclasses import replace
from functools import partial

from gitralph.errors import ExitCode, Interrupted
from gitralph.files import remove
from gitralph.git import Repo
from gitralph.git.workspace import Workspace
from gitralph.runner import spending
from gitralph.runner.context import Context
from gitralph.runner.control import Control
from gitralph.runner.events import Began, Emit, Ending, Suggestion
from gitralph.runner.job import Job, Labour, Outcome
from gitralph.runner.ledger import Ledger
from gitralph.runner.recovery import exclusive, recover
from gitralph.runner.starting import banner
from gitralph.runner.starting.opening import Opening
from gitralph.runner.starting.start import make_context
from gitralph.runner.turn import capture, take_turn
from gitralph.session.records import Record
from gitralph.session.store import Session, artifact_path, stored_state
from gitralph.specs import HOME
from gitralph.specs.prototype.waiting import DISCARD, KEEP, RECORD, STEP, code_folder
from gitralph.text import decoded, numbered, one_line, slug, tail
from gitralph.workflow import loading
from gitralph.workflow.briefing import Document, brief
from gitralph.workflow.definition import FOLDER, Step
from gitralph.workflow.standing import Standing


def needs_own_session(repo: Repo, name: str | None, question: str) -> bool:
    """Whether no session of this name is open, but for the one that this very question opened."""
    state = stored_state(repo, name)
    return not state or state.status != "open" or (state.workflow, state.goal) == (STEP, question)


def in_workflow(context: Context, standing: Standing, job: Job, turn: Labour) -> Labour:
    """The aide. A prototype that comes to nothing holds up no later step: its record says so."""
    question = job.briefing.values["suggested"].get(STEP) or standing.session.state.goal
    optional = job.briefing.step is not standing.workflow.steps[-1]
    return _throwaway(
        context, standing, job, turn, question or "the riskiest open question", optional=optional
    )


def _throwaway(
    context: Context, standing: Standing, job: Job, turn: Labour, question: str, *, optional: bool = False
) -> Labour:
    state, objects = standing.session.state, context.repo.objects
    home = state.options.variables.get(FOLDER) or f"{HOME}/{state.name}"
    stem = f"{home}/prototypes/{slug(question) or STEP}"
    paths = (f"{name}.md" for name in numbered(stem))
    path = next(
        path for path in paths if not standing.exists(path) and not (context.repo.root / path).exists()
    )
    values = {**job.briefing.values, "suggested": {STEP: question}}
    job.briefing = replace(job.briefing, outputs=[Document(RECORD, path)], values=values, resumed=False)
    job.seed, job.throwaway = job.start_tree, True

    def labour(workspace: Workspace) -> Outcome:
        outcome = turn(workspace)
        record = outcome.record
        if record.accepted:
            text = decoded(objects.read(outcome.tree, path))
        elif optional and record.result != "interrupted":
            text = f"The trial came to no answer. {tail(record.question or record.feedback, 1000)}"
            record.result, record.summary, record.question, record.feedback = "passed", text, "", ""
        else:
            outcome.tree = job.start_tree
            return outcome
        text = f"# Prototype: {one_line(question, 500)}\n\n{text.strip()}\n"
        if context.settings.quick:
            text += "\n## Review\n\nMade with `--quick`: none of its code was kept.\n"
        else:
            folder = code_folder(context.address, path)
            remove(folder.parent)
            Workspace(context.repo, folder).checkout(
                capture(context.secrets, workspace, job.start_tree)[0], job.start
            )
            record.notices += [f"Its code is in {folder}", f"To keep any of it: {KEEP.command}"]
        data = context.secrets.scrub(text.encode())
        record.title, record.artifacts = one_line(question, 80), {RECORD: path}
        tree = objects.edit(job.start_tree, {path: data})
        return Outcome(record, tree, {artifact_path(record.number, RECORD): data}, halts=outcome.halts)

    return labour


def between_steps(question: str, opening: Opening, emit: Emit) -> Ending:
    """Make one in an open session. The workflow stays where it was, and no setting is pinned."""
    control = Control()
    context = make_context(opening, emit, control)
    own = opening.workflow.get(STEP)
    step = own if own and own.aide == STEP else loading.load(context.repo.root, STEP).step(STEP)
    with exclusive(opening.address, control), control.time_limit(opening.settings.max_time):
        ledger = Ledger(Standing(Session(opening.address), opening.workflow), emit)
        recover(context, ledger)
        emit(banner.opened(context, ledger.standing))
        feedback = ""
        for attempt in range(1, context.settings.max_attempts + 1):
            budget = spending.left(context.settings, ledger.standing.session.state)
            if budget is not None and budget <= 0:
                return Ending(ExitCode.WORK_REMAINS, "No prototype was made: the cost limit is reached.")
            record, halts = _attempt(context, ledger, step, question, attempt, feedback, budget)
            feedback = record.feedback or record.question
            if halts or record.result != "failed" or control.stopping:
                break
    if not record.accepted:
        if record.result == "blocked":
            code = ExitCode.NEEDS_PERSON
        else:
            code = ExitCode.INTERRUPTED if control.interrupted else ExitCode.WORK_REMAINS
        return halts or Ending(code, "The prototype came to no answer.", [tail(feedback, 1500)])
    headline = f"The prototype's record is {record.artifacts[RECORD]}, on {opening.address.short_branch}."
    read = Suggestion(f"git ralph show {record.number}", "read it")
    if context.settings.quick:
        return Ending(ExitCode.FINISHED, headline, [record.summary], [read])
    return Ending(ExitCode.NEEDS_PERSON, headline, [record.summary], [read, KEEP, DISCARD])


def _attempt(
    context: Context,
    ledger: Ledger,
    step: Step,
    question: str,
    attempt: int,
    feedback: str,
    budget: float | None,
) -> tuple[Record, Ending | None]:
    standing = ledger.standing
    briefing = replace(brief(standing, step), attempt=attempt, feedback=feedback)
    record = ledger.begin(Record(step=STEP, result="passed", attempt=attempt, interim=True), standing.tip)
    context.emit(Began.of(record))
    job = Job(record, briefing, standing.tip, standing.tree, standing.tree, standing.plan, budget=budget)
    labour = _throwaway(context, standing, job, partial(take_turn, context, job), question)
    try:
        with context.pool.borrow(standing.overlay()) as workspace:
            outcome = job.work = labour(workspace)
    except Interrupted:
        outcome = Outcome(record, job.start_tree).refuse("The run was stopped.", "interrupted")
    standing.refresh()  # a person may have moved the branch meanwhile
    outcome.tree = context.repo.merge_trees(job.start_tree, standing.tree, outcome.tree).tree
    record = ledger.land(outcome, job.subject)
    ledger.write_notes()
    return record, outcome.halts

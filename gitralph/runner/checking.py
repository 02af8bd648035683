"""Checking one change: the gates and cross-checks, then the referee where they cannot tell."""

from dataclasses import replace

from gitralph.gates import Submission
from gitralph.git.workspace import Workspace
from gitralph.runner.context import Context
from gitralph.runner.events import Activity
from gitralph.runner.job import Outcome
from gitralph.runner.result import Malformed, read_result
from gitralph.runner.turn import ask_agent, ended_early
from gitralph.session.records import Record
from gitralph.tasks import Task
from gitralph.text import head
from gitralph.workflow.briefing import REFEREE_STEP, Briefing
from gitralph.workflow.definition import REPAIR
from gitralph.workflow.standing import Standing

_DIFF_LIMIT = 30_000


def submission(
    standing: Standing, record: Record, task: Task | None, *, parent: str, tree: str, head: str, message: str
) -> Submission:
    """An iteration's change from the tree `parent` to `tree`, on the session's present terms."""
    return Submission(
        parent=parent,
        tree=tree,
        head=head,
        base_tree=standing.base_tree(),
        gates=standing.session.state.gates,
        task=task,
        asked="" if task else record.title,
        reason=record.reason,
        message=message,
        owed=standing.progress.owed,
        repair=record.step == REPAIR,
    )


def judge(context: Context, record: Record, workspace: Workspace, change: Submission) -> tuple[Outcome, str]:
    """Fill in `record` with what the checks say. Where they cannot tell, also returns their question."""

    def on_gate(name: str) -> None:
        context.emit(Activity(record.number, "gate", name))

    with context.turnstile.together():
        judged = context.checker.judge(workspace, change, on_gate=on_gate, alone=context.turnstile.alone)
    record.gates, record.flags, record.tampered = judged.runs, judged.flags, judged.tampered
    record.notices = [*record.notices, *judged.notices]
    outcome = Outcome(record, judged.tree)
    if judged.grade == "failed":
        return outcome.refuse(judged.feedback), ""
    record.owes, record.repays, outcome.gates = judged.owes, judged.repays, list(judged.gates)
    if judged.grade == "referee":
        return outcome, judged.feedback
    record.proof = judged.grade
    return outcome, ""


def check(
    context: Context,
    record: Record,
    briefing: Briefing,
    workspace: Workspace,
    change: Submission,
    budget: float | None,
) -> Outcome:
    """`judge`, then if need be the referee, who may spend `budget`. The caller gives `record` up."""
    outcome, question = judge(context, record, workspace, change)
    if not question:
        return outcome
    diff = head(context.repo.diff(change.parent, outcome.tree, options=("--stat", "--patch")), _DIFF_LIMIT)
    asked = Briefing(
        step=REFEREE_STEP,
        values=briefing.values,
        base=briefing.base,
        task=change.task or Task("finding", change.asked, change.asked, 0),
        diff=diff,
        reason=change.reason,
        feedback=question,
    )
    return _referee(context, asked, workspace, replace(change, tree=outcome.tree), outcome, budget)


def _referee(
    context: Context,
    asked: Briefing,
    workspace: Workspace,
    change: Submission,
    outcome: Outcome,
    budget: float | None,
) -> Outcome:
    record = outcome.record
    context.emit(Activity(record.number, "gate", "referee"))
    site = context.checker.enter(workspace, change.tree, change.head)
    turn = ask_agent(context, record, asked, workspace.path, site, budget)
    if ended_early(outcome, turn):
        record.feedback = f"The referee did not finish: {record.feedback}"
        return outcome
    try:
        result = read_result(workspace.path, context.secrets)
    except Malformed as fault:
        return outcome.refuse(f"The referee gave no verdict. {fault}")
    verdict = result.verdict.upper()
    if verdict == "ACCEPT" and result.status == "done":
        record.proof = "unproved"
        record.notices.append(f"The referee accepted it. {result.summary}".strip())
        return outcome
    said = "rejected the change" if verdict == "REJECT" else "gave no verdict"
    return outcome.refuse(f"The referee {said}. {result.summary or result.reason}".strip())

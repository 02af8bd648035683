"""A person's commit that claims a task gets the same checks as any iteration before it counts."""

import re

from gitralph.runner import endings, spending
from gitralph.runner.checking import check, submission
from gitralph.runner.context import Context
from gitralph.runner.events import Began, Ending
from gitralph.runner.ledger import Ledger
from gitralph.session.history import Unchecked
from gitralph.session.records import Flag, Record
from gitralph.text import head, one_line
from gitralph.workflow.briefing import brief


def adopt(context: Context, ledger: Ledger, claim: Unchecked) -> Ending | None:
    """Record the verdict on the commit, which stays on the branch either way."""
    standing, commit = ledger.standing, claim.commit
    task = standing.task(claim.task)
    step = standing.workflow.tasks_step
    assert step
    # The body of a person's message stands in for the agent's reason.
    body = re.sub(r"(?m)^([\w-]+-[\w-]+: |> ).*$", "", commit.message.partition("\n")[2]).strip()
    record = Record(
        step=step.name,
        result="passed",
        task=task.id,
        title=one_line(task.title, 300),
        commit=commit.oid,
        by_hand=True,
        summary=one_line(commit.subject),
        reason=(claim.original and claim.original.reason) or head(body, 4000),
    )
    ledger.begin(record, commit.oid)
    context.emit(Began.of(record, f"your commit {commit.oid[:7]}"))
    parent, at = context.repo.objects.tree_of(commit.parent), commit.parent or commit.oid
    change = submission(
        standing, record, task, parent=parent, tree=commit.tree, head=at, message=commit.message
    )
    budget = spending.left(context.settings, standing.session.state)
    with context.pool.borrow(standing.overlay()) as workspace:
        outcome = check(context, record, brief(standing, step, task), workspace, change, budget)
    if record.tampered and not record.flags:
        record.flags = [Flag(path=".", what=one_line(record.feedback))]
    if record.result == "failed" and not record.reason:
        record.notices.append("If no test can show this commit's work, amend it and say why in its body.")
    standing.refresh()
    if record.result == "interrupted":  # no verdict: leave the commit to be checked again
        record.by_hand = False
    ledger.land(outcome, "")
    return endings.out_of_money(context.settings.max_cost) if outcome.over_budget else outcome.halts

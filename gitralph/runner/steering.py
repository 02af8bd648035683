"""What a person can do to a session, also while it runs."""

from collections.abc import Callable

from gitralph import tasks
from gitralph.errors import RalphError
from gitralph.git import Update
from gitralph.git.checkout import Checkout
from gitralph.runner.job import Outcome
from gitralph.runner.ledger import Ledger
from gitralph.session import delivery, worktree
from gitralph.session.address import Address
from gitralph.session.messages import quote
from gitralph.session.records import Mark, Message, Record, Result
from gitralph.session.store import Draft, artifact_path
from gitralph.tasks import Task, TaskList
from gitralph.text import one_line
from gitralph.workflow import artifacts, plans
from gitralph.workflow.plans import Plan
from gitralph.workflow.position import Approval, Work


def restore_branch(address: Address, number: int) -> None:
    """Make the branch again at an iteration, if someone deleted it."""
    refs = address.repo.refs
    if refs.get(address.branch) is None and (pinned := refs.get(address.pin(number))):
        refs.update(Update(address.branch, pinned, None))


def revert(ledger: Ledger, number: int) -> str | None:
    """Put the branch just after iteration `number`. Returns the ref that keeps a person's commits, if any."""
    session = ledger.standing.session
    address, refs = session.address, session.repo.refs
    old, new = ledger.standing.tip, refs.get(address.pin(number))
    if new is None:
        raise RalphError(
            f"There is no iteration {number}.", "`git ralph log --all` lists them; 0 is the start."
        )
    saved = None
    commit = session.repo.objects.commit(old)
    last = commit.parents[0] if delivery.is_delivery(commit, session.name) else old
    if last not in (session.state.start, *(record.commit for record in session.records())):
        saved = address.saved(old)
        refs.update(Update(saved, old, refs.get(saved)))
    worktree.move_branch(address, old, new, insist=False)
    ledger.refresh_views(f"Revert to iteration {number}")
    return saved


def _change_plan(ledger: Ledger, message: str, change: Callable[[Plan, Draft], TaskList | None]) -> None:
    standing = ledger.standing

    def apply(draft: Draft) -> None:
        standing.refresh()
        plan = standing.require_plan()
        if task_list := change(plan, draft):
            draft.files |= plan.revised(task_list).files()

    standing.session.write(message, apply)
    ledger.refresh_views("Update the views")


def _void(ledger: Ledger, draft: Draft, task: str) -> None:
    numbers = [record.number for record in ledger.standing.session.records() if record.task == task]
    draft.state.marks[task] = Mark(voided=numbers)


def reopen(ledger: Ledger, task: Task) -> None:
    def change(plan: Plan, draft: Draft) -> TaskList:
        _void(ledger, draft, task.id)
        return plans.with_ticks(ledger.standing.session, plan.tasks, plan.tasks.ticked - {task.id})

    _change_plan(ledger, one_line(f"Reopen task {task.id}. {task.title}", 120), change)


def skip(ledger: Ledger, task: Task) -> None:
    if task.id in ledger.standing.progress.ticked:
        raise RalphError(f"Task {task.id} is already done.", "To take its work back, use `git ralph revert`.")

    def change(plan: Plan, draft: Draft) -> None:
        draft.state.marks.setdefault(task.id, Mark()).skipped = True

    _change_plan(ledger, one_line(f"Skip task {task.id}. {task.title}", 120), change)


def add(ledger: Ledger, title: str, body: str = "") -> Task:
    added: list[Task] = []

    def change(plan: Plan, draft: Draft) -> TaskList:
        task_list, task = plans.with_task(ledger.standing.session, plan.tasks, title, body)
        added.append(task)
        draft.state.added.append(task.summary)
        return task_list

    _change_plan(ledger, one_line(f"Add a task: {title}", 120), change)
    return added[-1]


def edit_tasks(ledger: Ledger, before: Plan, shown: set[str], edited: bytes) -> None:
    """Take in an edit of the list as it was shown, with the tasks in `shown` ticked."""
    session, name = ledger.standing.session, before.tasks.name
    new = plans.successor(session, before.tasks, edited, name)
    ticked = new.ticked
    ours = shown - before.tasks.ticked
    theirs = tasks.tick(new, ticked - ours)  # our own ticks must not become the user's word

    def change(plan: Plan, draft: Draft) -> TaskList:
        for task in (ours - ticked) & set(new.by_id):
            _void(ledger, draft, task)
        same = plan.tasks.data == before.tasks.data
        data = (
            theirs
            if same
            else tasks.merge(before.tasks.data, plan.tasks.data, theirs, name, unit=plan.tasks.unit)
        )
        return plans.successor(session, plan.tasks, data, name)

    _change_plan(ledger, "Edit the task list", change)


def edit_artifact(ledger: Ledger, name: str, data: bytes) -> None:
    """A person's version of an artifact is an iteration, so that going back takes it back too."""
    standing = ledger.standing
    step = standing.workflow.writers[name]
    path = artifacts.location(standing, name)
    in_review = isinstance(action := standing.action, Approval) and action.step is step
    if standing.workflow.freezes(path) and not in_review:
        raise RalphError(
            f"{path} is a record, which no longer changes.", "Put corrections in a later document."
        )
    record = Record(step=step.name, result="edited", title=f"edit {name}", artifacts={name: path})
    ledger.begin(record, standing.tip)
    standing.refresh()
    tree = standing.repo.objects.edit(
        standing.tree, {path: standing.repo.store_file(path, data)} if path else {}
    )
    ledger.land(
        Outcome(record, tree, {artifact_path(record.number, name): data}), f"docs({step.name}): edit {name}"
    )
    ledger.write_notes()


def say(ledger: Ledger, text: str, subject: str | None = None) -> str | None:
    """Leave a message for the next turn. Returns what it answers, if a question is open."""
    asking = ledger.standing.progress.asking
    subject = subject or next(iter(asking), None)

    def leave(draft: Draft) -> None:
        messages = draft.state.messages
        messages.append(Message(number=len(messages) + 1, text=text, task=subject))

    ledger.standing.session.write(f"Message from the user\n\n{quote(text)}", leave)
    return subject if subject in asking else None


def answer_approval(ledger: Ledger, send_back: str | None) -> str:
    """Approve what is waiting, or send it back with a comment. Returns the step's name."""
    standing = ledger.standing
    # A run that stopped after the step, as asked, never came to its approval.
    action = standing.action_with(standing.session.state.options.model_copy(update={"stop_after": None}))
    if not isinstance(action, Approval):
        flagged = ledger.standing.progress.flagged
        hint = "To accept flagged changes, run `git ralph merge`." if flagged else "See `git ralph status`."
        raise RalphError("Nothing is waiting for approval.", hint)
    checkout = Checkout.of_branch(standing.repo, standing.session.address.branch)
    for name, path in action.record.artifacts.items():
        if send_back is None and checkout and path in checkout.edits():
            hint = f"Commit or undo them there, or hand them in: `git ralph edit {name} --file FILE`."
            raise RalphError(
                f"{checkout.path / path} has edits that are not part of what you would approve.", hint
            )
    if send_back is None:
        _mark(ledger, action.step.name, "approved", "approve")
    else:
        _mark(ledger, action.step.name, "returned", "send back", send_back)
    return action.step.name


def enter(ledger: Ledger, step: str) -> None:
    if ledger.standing.action != Work(ledger.standing.workflow.step(step)):
        _mark(ledger, step, "entered", "go on from here")


def _mark(ledger: Ledger, step: str, result: Result, title: str, comment: str = "") -> None:
    """A person's decision is an empty commit, so that the branch alone says where the workflow stands."""
    record = Record(step=step, result=result, title=title, feedback=comment)
    ledger.land(
        Outcome(ledger.begin(record, ledger.standing.tip), ledger.standing.tree), f"chore({step}): {title}"
    )
    ledger.write_notes()

"""The finish: build the squash, gate it in a fresh checkout, and only then touch the user's branch."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gitralph.config import FinishMode
from gitralph.errors import ExitCode, RalphError
from gitralph.gates import SetupFailed
from gitralph.runner import endings
from gitralph.runner.context import Context
from gitralph.runner.events import Activity, Ending, Notice, Suggestion
from gitralph.runner.finishing import closing, merging, pull_request, squash
from gitralph.runner.ledger import Ledger
from gitralph.session.lock import delivery_lock
from gitralph.session.messages import gate_line
from gitralph.text import tail
from gitralph.workflow.standing import Standing


@dataclass(frozen=True)
class Red:
    """The gates fail. `tree` is the branch's; with `base`, they ran on its merge with that commit."""

    tree: str
    failure: str
    final: bool = False
    base: str | None = None


def finish(
    context: Context,
    ledger: Ledger,
    how: FinishMode,
    stopped: Callable[[], object],
    *,
    accept_flags: bool = False,
) -> Ending | Red | None:
    """None means that something moved, or the run was `stopped`, while the gates ran."""
    standing = ledger.standing
    if how == "keep":
        return _keep(context, standing)
    if how == "pr":
        return _propose(context, ledger)
    target = merging.find_target(standing)
    if ending := merging.complete_cut_short(ledger, target):
        return ending
    built = squash.build(standing, target.tip)
    if built.conflicts:
        return merging.conflict(standing, target, built.conflicts)
    if how == "apply" and not target.checkout:
        hint = f"Run `git switch {target.name}`, then `git ralph merge --apply`."
        raise RalphError(f"{target.name} is not checked out.", hint, ExitCode.NEEDS_PERSON)
    seen = standing.tip, standing.progress
    unattended = how == "merge" and not accept_flags and not standing.progress.flagged
    message = squash.message(standing) if unattended else ""
    if red := final_gates(context, standing, built.tree, built.base_tree, message):
        moved = target.tip and standing.fork_point(target.tip) != target.tip
        return replace(red, base=target.tip if moved else None)
    with delivery_lock(context.address):
        standing.refresh()
        if stopped() or (standing.tip, standing.progress) != seen or merging.find_target(standing) != target:
            return None
        if standing.progress.flagged and not accept_flags:
            return endings.flagged(standing, standing.progress.flagged)
        return merging.deliver(ledger, target, built, how)


def final_gates(
    context: Context, standing: Standing, tree: str, base_tree: str, message: str = ""
) -> Red | None:
    """`message` is for the commit-msg hook. No agent could mend its refusal, so that needs a person."""
    context.emit(Activity(0, "gate", "final gates, in a fresh checkout"))
    gates = standing.session.state.gates
    if not any(gate.kind == "test" for gate in gates):
        gates = context.checker.detect(tree)
    owed = standing.progress.owed
    try:
        with context.pool.fresh() as workspace:
            report = context.checker.final(
                workspace, gates, tree, standing.tip, owed=owed, base_tree=base_tree, message=message
            )
    except SetupFailed as error:
        return Red(standing.tree, error.message, final=True)
    for run in report.runs:
        context.emit(Notice(context.secrets.redact(f"Final gate {gate_line(run)}")))
    if report.ok and report.objection:
        raise RalphError(
            f"Not merged: the commit-msg hook refuses the squash's message:\n{tail(report.objection, 2000)}",
            "`git ralph merge --apply` lets you commit it in your own words; `git ralph merge` overrules the hook.",
            ExitCode.NEEDS_PERSON,
        )
    # A project with no tests may take documents from a session, but no task's work.
    excused = report.ok and not any(record.proof for record in standing.history.live)
    return Red(standing.tree, report.failure, final=True) if report.failure and not excused else None


def prepare_repair(context: Context, ledger: Ledger, red: Red) -> Red:
    """Make the branch and the workspaces show the failure that the final gates saw."""
    standing, repo = ledger.standing, context.repo
    context.pool.discard()
    if red.base:
        built = squash.build(standing, red.base)
        # Ticks stay off the branch.
        lists = (file.path for file in built.own if file.is_task_list and file.committed)
        own = {
            p: repo.objects.entry(built.base_tree, p) or repo.objects.entry(standing.tree, p) for p in lists
        }
        message = (
            f"chore: merge the base into {context.address.short_branch}\n\nThe gates fail on the result.\n"
        )
        tree = repo.objects.edit(built.tree, own)
        ledger.advance(standing.tip, repo.write_commit(tree, [standing.tip, red.base], message, public=True))
        standing.refresh()
    return replace(red, tree=standing.tree, base=None)


def _keep(context: Context, standing: Standing) -> Ending | Red:
    if red := final_gates(context, standing, standing.tree, standing.base_tree()):
        return red
    if standing.progress.flagged:
        return endings.flagged(standing, standing.progress.flagged)
    branch = context.address.short_branch
    suggestions = [
        Suggestion(f"git log {branch}", "read it"),
        endings.MERGE,
        Suggestion("git ralph pr", "open a pull request"),
    ]
    return Ending(ExitCode.FINISHED, f"Finished on {branch}. {closing.tally(standing)}", [], suggestions)


def _propose(context: Context, ledger: Ledger) -> Ending | Red | None:
    """Flags stop nothing here: the pull request shows them first, to a person who decides."""
    standing = ledger.standing
    if merged := closing.close_if_pulled(ledger) or pull_request.close_if_merged(ledger):
        return merged
    seen, complete = (standing.tip, standing.progress), pull_request.is_complete(standing)
    if complete and (red := final_gates(context, standing, standing.tree, standing.base_tree())):
        return red
    standing.refresh()
    if (standing.tip, standing.progress) != seen:
        return None
    return pull_request.publish(ledger, complete=complete)

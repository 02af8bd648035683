"""The finish: build the squash, gate it in a fresh checkout, and only then touch the user's branch."""

import shlex
from dataclasses import dataclass, replace

from gitralph.config import Finish
from gitralph.errors import ExitCode, RalphError
from gitralph.gates import SetupFailed
from gitralph.git import GitError, Update
from gitralph.git.checkout import Checkout
from gitralph.runner import endings, landing, pull_request, squash
from gitralph.runner.context import Context
from gitralph.runner.events import Activity, Ending, Notice, Suggestion
from gitralph.runner.ledger import Ledger
from gitralph.runner.squash import Squash
from gitralph.session import worktree
from gitralph.session.lock import delivery_lock
from gitralph.session.messages import gate_line
from gitralph.session.store import Draft
from gitralph.workflow.standing import Standing

_MERGE_AGAIN = Suggestion("git ralph merge", "then merge")


@dataclass(frozen=True)
class Red:
    """The gates fail. `tree` is the branch's; with `base`, they ran on its merge with that commit."""

    tree: str
    failure: str
    final: bool = False
    base: str | None = None


@dataclass(frozen=True)
class Target:
    """The base. `ref` is None for a detached HEAD, and `tip` for a branch with no commit yet."""

    ref: str | None
    tip: str | None
    checkout: Checkout | None

    @property
    def name(self) -> str:
        return (self.ref or "HEAD").removeprefix("refs/heads/")


def finish(
    context: Context, ledger: Ledger, how: Finish, *, accept_flags: bool = False
) -> Ending | Red | None:
    """None means that something moved while the gates ran, so that the caller must look again."""
    standing = ledger.standing
    if how == "keep":
        return _keep(context, standing)
    if how == "pr":
        return _propose(context, ledger)
    target = _target(standing)
    if landed := _already_landed(standing, target):
        parent = next(iter(context.repo.objects.commit(landed).parents), None)
        squash.write_copies(squash.build(standing, parent).users_copies(context.repo.root, target.checkout))
        return _close(ledger, target, landed)
    built = squash.build(standing, target.tip)
    if built.conflicts:
        return _conflict(standing, target, built.conflicts)
    if how == "apply" and not target.checkout:
        hint = f"Run `git switch {target.name}`, then `git ralph merge --apply`."
        raise RalphError(f"{target.name} is not checked out.", hint, ExitCode.NEEDS_PERSON)
    seen = standing.tip, standing.progress
    if red := final_gates(context, standing, built.tree, built.base_tree):
        moved = target.tip and standing.fork_point(target.tip) != target.tip
        return replace(red, base=target.tip if moved else None)
    with delivery_lock(context.address):
        standing.refresh()
        if (standing.tip, standing.progress) != seen or _target(standing).tip != target.tip:
            return None
        if standing.progress.flagged and not accept_flags:
            return endings.flagged(standing, standing.progress.flagged)
        return _deliver(context, ledger, target, built, how)


def final_gates(context: Context, standing: Standing, tree: str, base_tree: str) -> Red | None:
    context.emit(Activity(0, "gate", "final gates, in a fresh checkout"))
    gates = standing.session.state.gates
    if not any(gate.kind == "test" for gate in gates):
        gates = context.checker.detect(tree)
    owed = standing.progress.owed
    try:
        with context.pool.fresh(standing.overlay()) as workspace:
            report = context.checker.final(
                workspace, gates, tree, standing.tip, owed=owed, base_tree=base_tree
            )
    except SetupFailed as error:
        return Red(standing.tree, error.message, final=True)
    for run in report.runs:
        context.emit(Notice(context.secrets.redact(f"Final gate {gate_line(run)}")))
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
        Suggestion("git ralph merge", "squash it into its base"),
        Suggestion("git ralph pr", "open a pull request"),
    ]
    return Ending(ExitCode.FINISHED, f"Finished on {branch}. {landing.tally(standing)}", [], suggestions)


def _propose(context: Context, ledger: Ledger) -> Ending | Red | None:
    """Flags stop nothing here: the pull request shows them first, to a person who decides."""
    standing = ledger.standing
    if merged := landing.close_if_pulled(ledger) or pull_request.close_if_merged(ledger):
        return merged
    seen, complete = (standing.tip, standing.progress), pull_request.is_complete(standing)
    if complete and (red := final_gates(context, standing, standing.tree, standing.base_tree())):
        return red
    standing.refresh()
    if (standing.tip, standing.progress) != seen:
        return None
    return pull_request.publish(ledger, complete=complete)


def _target(standing: Standing) -> Target:
    repo, state = standing.repo, standing.session.state
    into = "Say where it goes: `git ralph merge --into BRANCH`."
    if state.base is None:
        if repo.current_branch():
            raise RalphError(
                "The session began on a detached HEAD, which you have left.", into, ExitCode.NEEDS_PERSON
            )
        return Target(None, repo.head(), Checkout(repo.root))
    target = Target(state.base, repo.refs.get(state.base), Checkout.of_branch(repo, state.base))
    if target.tip is None and target.checkout is None:
        raise RalphError(f"The base branch {target.name} is gone.", into, ExitCode.NEEDS_PERSON)
    return target


def _already_landed(standing: Standing, target: Target) -> str | None:
    """The squash, if a crash came between moving the base and closing the session."""
    commit, repo = standing.session.state.squash, standing.repo
    if commit and target.tip and repo.is_ancestor(commit, target.tip):
        return commit if standing.tip in repo.objects.commit(commit).message else None
    return None


def _conflict(standing: Standing, target: Target, paths: list[str]) -> Ending:
    folder = shlex.quote(str(worktree.ensure(standing.session.address)))
    suggestions = [
        Suggestion(
            f"git -C {folder} merge {shlex.quote(target.name) if target.ref else target.tip}",
            "resolve it there, and commit",
        ),
        _MERGE_AGAIN,
    ]
    headline = f"Not merged: the session conflicts with {target.name}. Nothing was changed."
    return Ending(ExitCode.NEEDS_PERSON, headline, [f"  {path}" for path in paths[:50]], suggestions)


def _deliver(context: Context, ledger: Ledger, target: Target, built: Squash, how: Finish) -> Ending:
    standing, repo, checkout = ledger.standing, context.repo, target.checkout
    try:
        copies = built.users_copies(repo.root, checkout)
    except RalphError as error:
        return Ending(ExitCode.NEEDS_PERSON, f"Not merged: {error.message}", [error.hint], [_MERGE_AGAIN])
    left = [path for path in built.delivered if checkout and checkout.path / path in copies]
    changes = [
        change for change in repo.objects.changes(built.base_tree, built.tree) if change.path not in left
    ]
    if checkout and (paths := checkout.overlaps(changes)):
        return _overlap([f"  {path}" for path in paths[:50]], how)
    commit = None
    if how == "apply":
        assert checkout
        before = checkout.staged(change.path for change in changes)
        tree = repo.objects.edit(built.base_tree, {path: new for path, _, new in changes})
        if not checkout.carry(built.base_tree, tree):
            return _overlap([], how)
        checkout.stage(before)
    elif built.tree != built.base_tree:
        parents = [target.tip] if target.tip else []
        commit = repo.write_commit(built.tree, parents, squash.message(standing), public=True)

        def remember(draft: Draft) -> None:
            draft.state.squash = commit

        standing.session.write(f"Squash as {commit[:12]}", remember)
        try:
            if checkout:
                checkout.fast_forward(commit, {path: repo.objects.entry(built.tree, path) for path in left})
            else:
                repo.refs.update(Update(str(target.ref), commit, target.tip))
        except GitError as error:
            return _overlap([error.stderr], how)
    squash.write_copies(copies)
    return _close(ledger, target, commit, applied=how == "apply")


def _overlap(details: list[str], how: Finish) -> Ending:
    again = Suggestion(
        "git ralph merge" + " --apply" * (how == "apply"), "once you have committed or stashed them"
    )
    headline = "Not merged: uncommitted changes in your checkout are in the way. Nothing was changed."
    return Ending(ExitCode.NEEDS_PERSON, headline, details, [again])


def _close(ledger: Ledger, target: Target, commit: str | None, *, applied: bool = False) -> Ending:
    if applied:
        headline, look = "Applied to your checkout, uncommitted.", Suggestion("git status", "see the changes")
    elif commit:
        headline = f"Merged into {target.name} as {commit[:7]}."
        look = Suggestion(f"git show {commit[:7]}", "see the result")
    else:
        headline, look = (
            f"Finished: {target.name} needs no change.",
            Suggestion("git ralph status", "see the tasks"),
        )
    return landing.close(ledger, headline, look, applied=applied)

"""Putting a gated squash on the user's branch, or saying what is in the way."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gitralph.config import FinishMode
from gitralph.errors import ExitCode, RalphError
from gitralph.files import preserving
from gitralph.gates import is_manifest
from gitralph.git import GitError, Update, short_name
from gitralph.git.checkout import Checkout, operation_on
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import closing, late_ticks, squash
from gitralph.runner.finishing.squash import Squash
from gitralph.runner.ledger import Ledger
from gitralph.session import worktree
from gitralph.session.store import Draft
from gitralph.text import at_most, count
from gitralph.workflow import plans
from gitralph.workflow.standing import Standing

_MERGE_AGAIN = Suggestion("git ralph merge", "then merge")


@dataclass(frozen=True)
class Target:
    """The base. `ref` is None for a detached HEAD, and `tip` for a branch with no commit yet."""

    ref: str | None
    tip: str | None
    checkout: Checkout | None

    @property
    def name(self) -> str:
        return short_name(self.ref or "HEAD")


def find_target(standing: Standing) -> Target:
    repo, state = standing.repo, standing.session.state
    into = "Say where it goes: `git ralph merge --into BRANCH`."
    if state.base is None:
        checkout, head = Checkout(repo.root), repo.head()
        if repo.current_branch() or not (head and repo.is_ancestor(state.start, head)):
            raise RalphError(
                "The session began on a detached HEAD, which you have left.", into, ExitCode.NEEDS_PERSON
            )
        if repo.refs.under("refs/heads", f"--contains={head}") and head != state.start:
            raise RalphError(
                "Your detached HEAD is now on another branch's commit.", into, ExitCode.NEEDS_PERSON
            )
        return Target(None, head, checkout)
    if operation := operation_on(repo, state.base):
        hint = "Finish or abort it, then run `git ralph merge`."
        raise RalphError(f"Not merged: a {operation} of the base is under way.", hint, ExitCode.NEEDS_PERSON)
    target = Target(state.base, repo.refs.get(state.base), Checkout.of_branch(repo, state.base))
    if target.tip is None and target.checkout is None:
        raise RalphError(f"The base branch {target.name} is gone.", into, ExitCode.NEEDS_PERSON)
    return target


def complete_cut_short(ledger: Ledger, target: Target) -> Ending | None:
    """Close the session if a crash came after the base had moved to its squash."""
    standing, repo = ledger.standing, ledger.standing.repo
    landed = standing.session.state.squash
    if not (landed and target.tip and repo.is_ancestor(landed, target.tip)):
        return None
    commit = repo.objects.commit(landed)
    if standing.tip not in commit.message:
        return None
    built = squash.build(standing, commit.parent)
    squash.write_copies(built.users_copies(repo.root, target.checkout))
    return _close(ledger, target, landed)


def conflict(standing: Standing, target: Target, paths: list[str]) -> Ending:
    folder = shlex.quote(str(worktree.ensure(standing.session.address)))
    suggestions = [
        Suggestion(
            f"git -C {folder} merge {shlex.quote(target.name) if target.ref else target.tip}",
            "resolve it there, and commit",
        ),
        _MERGE_AGAIN,
    ]
    headline = f"Not merged: the session conflicts with {target.name}. Nothing was changed."
    return Ending(ExitCode.NEEDS_PERSON, headline, _listed(paths), suggestions)


def deliver(ledger: Ledger, target: Target, built: Squash, how: FinishMode) -> Ending:
    standing, repo, checkout = ledger.standing, ledger.standing.repo, target.checkout
    try:
        copies = built.users_copies(repo.root, checkout)
    except RalphError as error:
        return Ending(ExitCode.NEEDS_PERSON, f"Not merged: {error.message}", [error.hint], [_MERGE_AGAIN])
    # Git must not touch the user's copies, nor bring back one that they deleted.
    left = [
        file.path
        for file in built.own
        if checkout and file.committed and (file.on_base is not None or checkout.path / file.path in copies)
    ]
    changes = [
        change for change in repo.objects.changes(built.base_tree, built.tree) if change.path not in left
    ]
    if checkout and (paths := checkout.overlaps(changes)):
        return _overlap(_listed(paths), how)
    let_go = {path for record in standing.history.live for path in record.untracked}
    untracked = [path for path, _, new in changes if not new and path in let_go]
    commit = None
    if how == "apply":
        assert checkout
        before = checkout.staged(change.path for change in changes)
        tree = repo.objects.edit(built.base_tree, {path: new for path, _, new in changes})
        with preserving(checkout.path / path for path in untracked):
            obstacle = checkout.carry(repo, built.base_tree, tree)
        if obstacle is not None:
            return _overlap([obstacle], how)
        checkout.stage(before | dict.fromkeys(untracked))
    elif built.tree != built.base_tree:
        parents = [target.tip] if target.tip else []
        commit = repo.write_commit(built.tree, parents, squash.message(standing), public=True)

        def remember(draft: Draft) -> None:
            draft.state.squash = commit

        standing.session.write(f"Squash as {commit[:12]}", remember)
        try:
            if checkout:
                with preserving(checkout.path / path for path in untracked):
                    checkout.fast_forward(
                        commit, {path: repo.objects.entry(built.tree, path) for path in left}
                    )
            else:
                repo.refs.update(Update(str(target.ref), commit, target.tip))
        except GitError as error:
            headline = f"Not merged: git would not move {target.name}. Nothing was changed."
            return Ending(ExitCode.NEEDS_PERSON, headline, [error.stderr], [_MERGE_AGAIN])
    squash.write_copies(copies)
    ending = _close(ledger, target, commit, applied=how == "apply")
    details = [*ending.details, *_about_the_task_file(standing, built, copies)]
    if manifests := [path for path, old, _ in changes if old and is_manifest(path)]:
        details.append(f"{', '.join(manifests[:3])} changed: install your dependencies again.")
    return replace(ending, details=details)


def _about_the_task_file(standing: Standing, built: Squash, copies: dict[Path, bytes]) -> list[str]:
    name, progress = standing.session.state.task_file, standing.progress
    file = next((file for file in built.own if file.path == name), None)
    if not file:
        return []
    copy = next((data for place, data in copies.items() if place.as_posix().endswith(file.path)), None)
    if copy is None and not file.committed:
        late_ticks.owe(standing.session.address)
        return [f"{name} is not in your checkout. Once it is back, `git ralph start` ticks it."]
    # Tasks that the user wrote too late for this session are still to do.
    with suppress(RalphError):
        due = plans.read(copy, file.path, standing.settings).due if copy else []
        if new := max(0, len(due) - len(progress.open) - len(progress.skipped)):
            return [f"{name} has {count(new, 'new task')}; `git ralph start` begins a session for that."]
    return []


def _listed(paths: list[str]) -> list[str]:
    return [f"  {path}" for path in at_most(50, paths)]


def _overlap(details: list[str], how: FinishMode) -> Ending:
    command = "git ralph merge --apply" if how == "apply" else "git ralph merge"
    again = Suggestion(command, "once you have committed, stashed or moved them")
    headline = "Not merged: uncommitted changes in your checkout are in the way. Nothing was changed."
    return Ending(ExitCode.NEEDS_PERSON, headline, details, [again])


def _close(ledger: Ledger, target: Target, commit: str | None, *, applied: bool = False) -> Ending:
    if applied:
        headline = "Applied to your checkout, uncommitted."
        look = Suggestion("git status", "see the changes")
    elif commit:
        headline = f"Merged into {target.name} as {commit[:7]}."
        look = Suggestion(f"git show {commit[:7]}", "see the result")
    else:
        headline = f"Finished: {target.name} needs no change."
        look = Suggestion("git ralph status", "see the tasks")
    return closing.close(ledger, headline, look, applied=applied)

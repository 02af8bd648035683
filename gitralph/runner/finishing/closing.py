"""Closing a session whose work is on its base, by our squash or by someone else's."""

from gitralph.errors import ExitCode
from gitralph.git import short_name
from gitralph.git.checkout import Checkout
from gitralph.runner.events import Ending, Suggestion
from gitralph.runner.finishing import squash
from gitralph.runner.ledger import Ledger
from gitralph.session import lifecycle, pushing, worktree
from gitralph.session.store import Draft
from gitralph.text import count
from gitralph.workflow.standing import Standing


def tally(standing: Standing) -> str:
    proofs = [record.proof for record in standing.progress.done.values()]
    grades = [
        f"{proofs.count(grade)} {grade}" for grade in ("proved", "unproved", "flagged") if grade in proofs
    ]
    sentences = [f"{count(len(proofs), 'task')} done: {', '.join(grades)}."] if grades else []
    if skipped := [task for task in standing.progress.tasks if task.id in standing.progress.skipped]:
        sentences.append(f"{len(skipped)} skipped.")
    return " ".join(sentences)


def close(ledger: Ledger, headline: str, look: Suggestion, *, applied: bool = False) -> Ending:
    standing, address = ledger.standing, ledger.standing.session.address

    def change(draft: Draft) -> None:
        draft.state.status = "applied" if applied else "merged"
        ledger.write_views(draft)

    standing.session.write(headline, change)
    pushing.watch_for_squash(standing.session)
    lifecycle.remove_workspaces(address)
    kept = (
        []
        if worktree.remove(address)
        else [f"Kept {address.worktree}: it is locked, or holds edits of yours."]
    )
    history = Suggestion(f"git log --notes=ralph {address.short_branch}", "read each iteration")
    return Ending(ExitCode.FINISHED, f"{headline} {tally(standing)}".strip(), kept, [look, history])


def find_squash(standing: Standing) -> str | None:
    """The commit on the base that brought in all of the session's changes. Its message proves nothing."""
    repo, state = standing.repo, standing.session.state
    base = standing.session.base_tip()
    if not base:
        return None
    # After a true merge, the fork point is the branch's own tip.
    merged = repo.is_ancestor(standing.tip, base)
    fork = state.start if merged else standing.fork_point(base)
    built = squash.build(standing, fork)
    before = built.base_tree
    after = repo.objects.copy(built.delivered, source=before, onto=built.tree)
    paths = [change.path for change in repo.objects.changes(before, after)]
    if not paths or not any(record.accepted for record in standing.history.live):
        return None
    tried = {tuple(repo.objects.entry(before, path) for path in paths)}
    for commit in repo.first_parents(base, fork):
        tree = repo.objects.tree_of(commit)
        if (files := tuple(repo.objects.entry(tree, path) for path in paths)) not in tried:
            tried.add(files)
            if repo.merge_trees(before, tree, after) == (tree, []):
                return commit
    return base if merged else None


def close_if_pulled(ledger: Ledger) -> Ending | None:
    """The caller holds the session's lock."""
    standing, repo = ledger.standing, ledger.standing.repo
    if not (commit := find_squash(standing)):
        return None
    base = str(standing.session.state.base)
    built = squash.build(standing, repo.objects.commit(commit).parent)
    squash.write_copies(built.users_copies(repo.root, Checkout.of_branch(repo, base)))
    headline = f"Merged into {short_name(base)} as {commit[:7]}."
    return close(ledger, headline, Suggestion(f"git show {commit[:7]}", "see the result"))

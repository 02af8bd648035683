"""A person's word on a prototype: which of its paths, if any, reach the branch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gitralph.errors import ExitCode, RalphError
from gitralph.files import remove
from gitralph.git import Change, Repo
from gitralph.git.workspace import Workspace
from gitralph.runner.checking import judge, submission
from gitralph.runner.context import Context
from gitralph.runner.events import Emit
from gitralph.runner.job import Outcome
from gitralph.runner.recovery import taken_over
from gitralph.runner.turn import capture
from gitralph.session.address import Address
from gitralph.session.messages import conventional
from gitralph.session.records import Record
from gitralph.session.store import artifact_path
from gitralph.specs.prototype.waiting import RECORD, STEP, code_folder, for_review
from gitralph.text import count, decoded, one_line, tail
from gitralph.workflow.position import Approval
from gitralph.workflow.standing import Standing


@dataclass(frozen=True)
class Prototype:
    id: str
    path: str  # of its record
    text: str
    folder: Path
    base_tree: str
    changes: list[Change]

    def diff(self, repo: Repo, change: Change) -> str:
        return repo.diff(self.base_tree, repo.objects.edit(self.base_tree, {change.path: change.new}))


def unreviewed(standing: Standing, wanted: str | None) -> Prototype:
    """The latest prototype that waits for a review, or the one with this id. Edits to its code count."""
    waiting = for_review(standing)
    id = wanted or next(reversed(waiting), "")
    if id not in waiting:
        hint = (
            f"These do: {', '.join(waiting)}." if waiting else 'Make one: `git ralph prototype "QUESTION"`.'
        )
        raise RalphError(f"No prototype {f'{wanted!r} ' if wanted else ''}waits for a review.", hint)
    repo, path = standing.repo, waiting[id].artifacts[RECORD]
    base = repo.objects.tree_of(repo.objects.commit(waiting[id].commit).parent)
    workspace = Workspace(repo, code_folder(standing.session.address, path))
    tree = capture(standing.session.secrets, workspace, base)[0]
    own = (path, standing.plan.path if standing.plan else None)
    changes = [
        change
        for change in repo.objects.changes(base, tree)
        if change.path not in own and not standing.workflow.freezes(change.path)
    ]
    return Prototype(id, path, decoded(standing.read_path(path)), workspace.path, base, changes)


def review(address: Address, wanted: str | None, keep: Sequence[str], emit: Emit) -> Record:
    """Close the record, with the paths in `keep` if they pass the checks. Otherwise nothing changes."""
    with taken_over(address, emit) as (context, ledger):
        standing = ledger.standing
        prototype, tip = unreviewed(standing, wanted), standing.tip
        kept = _chosen(prototype, keep)
        action = standing.action
        record = Record(
            step=STEP,
            result="approved",
            title=f"keep {count(len(kept), 'path')} of {prototype.id}" if kept else f"close {prototype.id}",
            artifacts={RECORD: prototype.path},
            interim=not (isinstance(action, Approval) and action.step.name == STEP),
        )
        subject = conventional(f"{'feat' if kept else 'docs'}({STEP}): {record.title}")
        outcome = Outcome(record, standing.tree)
        if kept:
            outcome = _checked(context, standing, record, _with_code(standing, prototype, kept), subject)
        standing.refresh()
        if standing.tip != tip:
            raise RalphError(f"{address.short_branch} moved during the checks.", "Run the command again.")
        listed = "".join(f"\n- `{one_line(change.path, 500)}`" for change in kept)
        verdict = f"Kept on the branch:\n{listed}" if kept else "None of its code was kept."
        data = f"{prototype.text.rstrip()}\n\n## Review\n\n{verdict}\n".encode()
        ledger.begin(record, tip)
        outcome.tree = standing.repo.objects.edit(outcome.tree, {prototype.path: data})
        outcome.files[artifact_path(record.number, RECORD)] = data
        record = ledger.land(outcome, subject)
        ledger.write_notes()
        remove(prototype.folder.parent)
        return record


def _chosen(prototype: Prototype, keep: Sequence[str]) -> list[Change]:
    chosen: dict[str, Change] = {}
    for given in keep:
        fitting = {
            c.path: c for c in prototype.changes if given and PurePosixPath(c.path).is_relative_to(given)
        }
        if not fitting:
            paths = ", ".join(change.path for change in prototype.changes[:20]) or "nothing"
            raise RalphError(f"The prototype did not change {given!r}.", f"It changed: {paths}.")
        chosen |= fitting
    return list(chosen.values())


def _with_code(standing: Standing, prototype: Prototype, kept: list[Change]) -> str:
    theirs = standing.repo.objects.edit(prototype.base_tree, {path: new for path, _, new in kept})
    merged = standing.repo.merge_trees(prototype.base_tree, standing.tree, theirs)
    if merged.conflicts:
        raise RalphError(
            f"Nothing was kept: the branch has since changed {', '.join(merged.conflicts[:20])}.",
            f"Keep other paths, or copy what you need from {prototype.folder}.",
            ExitCode.NEEDS_PERSON,
        )
    return merged.tree


def _checked(context: Context, standing: Standing, record: Record, tree: str, subject: str) -> Outcome:
    """The checks of any iteration. The person's approval stands in for the referee's."""
    record.reason = "The user approved these paths of a prototype."
    change = submission(
        standing, record, None, parent=standing.tree, tree=tree, head=standing.tip, message=subject
    )
    with context.pool.borrow(standing.overlay()) as workspace:
        outcome, _ = judge(context, record, workspace, change)
    if not record.accepted:
        raise RalphError(
            f"Nothing was kept: those paths fail the checks.\n\n{tail(record.feedback, 3000)}\n",
            "Keep other paths, correct them in the prototype's folder, or use --discard.",
            ExitCode.WORK_REMAINS,
        )
    record.proof = record.proof or "unproved"
    return outcome

"""The session as one change on the current base, and the user's own copies of its task file and specs."""

import re
from dataclasses import dataclass
from pathlib import Path

from gitralph import tasks
from gitralph.config import Unit
from gitralph.files import replace_file
from gitralph.git import Entry, merge_text
from gitralph.git.checkout import Checkout
from gitralph.process import Secrets
from gitralph.session.delivery import without_ticks
from gitralph.session.messages import conventional, defuse, wrap
from gitralph.text import count, one_line
from gitralph.workflow import plans
from gitralph.workflow.carrying import is_prose, session_folder
from gitralph.workflow.standing import Standing
from gitralph.workflow.templates import fill

# A title of several words that is not the starter file's.
_HEADING = re.compile(r"# +(?!What to build)(?:(?:PRD|Tasks|Plan) *[:-] *)?(.+ .+)")


@dataclass(frozen=True)
class OwnFile:
    """A file that the session took from the user's checkout. It is merged as text and never conflicts."""

    path: str
    taken: bytes  # as the session took it in
    ours: bytes  # with the session's edits and ticks
    is_task_list: bool
    on_base: bytes | None
    unit: Unit | None
    committed: bool  # an untracked file stays untracked, unless the branch has it

    def merged_with(self, theirs: bytes) -> bytes:
        taken, ours = (Secrets.from_env().restore_from(theirs, data) for data in (self.taken, self.ours))
        if theirs in (taken, ours):
            return ours
        if self.is_task_list:
            return tasks.merge(taken, ours, theirs, self.path, unit=self.unit)
        return merge_text(taken, ours, theirs)


@dataclass(frozen=True)
class Squash:
    base_tree: str
    tree: str
    conflicts: list[str]
    own: list[OwnFile]
    delivered: dict[str, bytes]  # those of `own` that `tree` holds

    def users_copies(self, home: Path, checkout: Checkout | None) -> dict[Path, bytes]:
        """What to write afterwards. `checkout` has the base; failing that, untracked files are in `home`."""
        copies = {}
        for file in self.own:
            folders = [checkout.path] if checkout else []
            if not file.committed:
                folders.append(home)
            if place := next((path for one in folders if (path := one / file.path).is_file()), None):
                theirs = place.read_bytes()
                untouched = file.committed and theirs == file.on_base
                copies[place] = self.delivered[file.path] if untouched else file.merged_with(theirs)
        return copies


def write_copies(copies: dict[Path, bytes]) -> None:
    for place, data in copies.items():
        if place.read_bytes() != data:
            replace_file(place, data)


def build(standing: Standing, base_tip: str | None, *, commit_untracked: bool = False) -> Squash:
    repo, objects = standing.repo, standing.repo.objects
    base = objects.tree_of(base_tip)
    fork = objects.tree_of(standing.fork_point(base_tip))
    tree = without_ticks(standing.session, standing.tip)
    own, delivered = [], {}
    for path, taken, is_task_list in _own_paths(standing, fork, tree):
        outside = Path(path).is_absolute()
        at_fork, on_base, on_branch = (
            None if outside else repo.read_file(t, path) for t in (fork, base, tree)
        )
        taken = taken or at_fork or b""
        ours = _ticked(standing, taken, at_fork, on_branch) if is_task_list else on_branch or b""
        committed = on_base is not None or on_branch != at_fork or (commit_untracked and not outside)
        own.append(
            file := OwnFile(path, taken, ours, is_task_list, on_base, standing.settings.unit, committed)
        )
        if committed:
            # Merging also undoes our redaction of a secret that the base's copy has.
            as_it_is = on_base is None or (on_base == at_fork and b"[redacted " not in taken)
            delivered[path] = ours if as_it_is else file.merged_with(on_base or b"")
    theirs = objects.copy(delivered, source=fork, onto=tree)
    merged = repo.merge_trees(fork, base, theirs)
    entries = {
        path: Entry(repo.store_file(path, data).oid, (objects.entry(base, path) or Entry("")).mode)
        for path, data in delivered.items()
    }
    return Squash(base, objects.edit(merged.tree, entries), merged.conflicts, own, delivered)


def _own_paths(standing: Standing, fork: str, tree: str) -> list[tuple[str, bytes | None, bool]]:
    """Each path, its content when it was taken in, and whether it is the task list."""
    session, plan, objects = standing.session, standing.plan, standing.repo.objects
    folder = session_folder(session.state)
    specs = (
        {path: entry for path, entry in objects.files(fork, folder).items() if is_prose(path)}
        if folder
        else {}
    )
    found = {
        path: (path, objects.blob(entry.oid), False)
        for path, entry in (specs | standing.carried()).items()
        if objects.entry(tree, path) not in (None, objects.entry(fork, path))
    }
    path = plan and (plan.path or (session.state.task_file if plan.origin == plans.USERS_FILE else None))
    if not path:
        return list(found.values())
    carried = standing.carried().get(path)
    taken = (
        session.read(plans.SOURCE)
        if path == session.state.task_file
        else carried and objects.blob(carried.oid)
    )
    return list({**found, path: (path, taken, True)}.values())


def _ticked(standing: Standing, taken: bytes, at_fork: bytes | None, on_branch: bytes | None) -> bytes:
    plan = standing.require_plan()
    ours = standing.ticked_list()
    # Agents' edits to the user's list are discarded, so a person made this one.
    if plan.origin == plans.USERS_FILE and on_branch and on_branch not in (at_fork, taken):
        return tasks.merge(at_fork or taken, ours, on_branch, plan.tasks.name, unit=plan.tasks.unit)
    return ours


def title(standing: Standing) -> str:
    state, done = standing.session.state, list(standing.progress.done.values())
    if state.goal:
        return conventional(state.goal.strip().partition("\n")[0])
    if standing.workflow.subject:
        return conventional(fill(standing.workflow.subject, standing.template_values()))
    if len(done) == 1:
        return conventional(standing.history.commit_of(done[0]).subject)
    heading = standing.plan and _HEADING.match(standing.plan.tasks.preamble)
    return conventional(heading[1] if heading else f"complete {count(len(done), 'task')} of {state.name}")


def message(standing: Standing) -> str:
    progress, session = standing.progress, standing.session
    groups: dict[str, list[str]] = {"Flagged": [], "Unproved": [], "Proved": []}
    for record in progress.flagged:
        groups["Flagged"] += [f"{record.title}: {flag}" for flag in record.flags]
    for record in filter(progress.stands, standing.history.live):
        if record.proof in ("proved", "unproved"):
            groups[record.proof.title()].append(record.title)
    groups["Ticked by hand"] = [t.title for t in progress.tasks if t.done and t.id in progress.setbacks]
    groups["Skipped"] = [task.title for task in progress.tasks if task.id in progress.skipped]
    groups["Not done"] = [task.title for task in progress.open]
    paragraphs = [
        f"{name}:\n" + "\n".join(wrap(f"- {defuse(one_line(line))}", "  ") for line in lines)
        for name, lines in groups.items()
        if lines
    ]
    trailers = f"Ralph-Session: {session.name}\nRalph-Squash: {standing.tip}"
    return session.secrets.redact("\n\n".join([title(standing), *paragraphs, trailers]) + "\n")

"""What one piece of work tells the next, taken from what happened rather than from what was planned."""

from contextlib import suppress

from gitralph.errors import RalphError
from gitralph.session.store import Session
from gitralph.specs import EPICS, HOME
from gitralph.specs.epic.places import Epics, Place, folder_of
from gitralph.text import at_most, head, one_line
from gitralph.workflow.standing import Standing

_PART_LIMIT = 5000
_FILES_LISTED = 60


def briefing(epics: Epics, place: Place) -> str:
    """For a spec that is about to start: its share of the epic, and what its dependencies built."""
    needs = place.spec.needs
    parts = [
        f"From {EPICS}/{place.epic}/epic.md:",
        head(epics.read(place.epic).intro, _PART_LIMIT),
        head(place.spec.text, _PART_LIMIT),
        *(head(_built(epics, name), min(_PART_LIMIT, 4 * _PART_LIMIT // len(needs))) for name in needs),
    ]
    return "\n\n".join(filter(None, parts))


def _built(epics: Epics, name: str) -> str:
    objects, folder = epics.repo.objects, folder_of(name)
    files: dict[str, str] = {}
    session = epics.sessions.get(folder)
    commits = epics.repo.commits_touching(str(epics.tip), f"{folder}/tasks.md")
    if not commits and session and session.state.squash:
        commits = [session.state.squash]
    for oid in reversed(commits[:10]):
        commit = objects.commit(oid)
        changes = objects.changes_of(commit) if commit.parent else []
        for path, old, new in changes:
            if not path.startswith(f"{HOME}/"):
                files[path] = "removed" if not new else files.get(path, "changed" if old else "added")
    lines = [f"What the spec {name} built (its documents are in {folder}/):"]
    listed = [f"- {how} {one_line(path)}" for path, how in files.items()]
    lines += at_most(_FILES_LISTED, listed, "- and {} more files")
    return "\n".join([*lines, experience(session)]).strip()


def experience(session: Session | None) -> str:
    """What a session's turns learned, and how each of its tasks went."""
    if session is None:
        return ""
    lines = [f"- Learned: {learning}" for learning in session.state.learnings]
    lines += [f"- The user said: {one_line(message.text, 400)}" for message in session.state.messages[-10:]]
    with suppress(RalphError):  # its branch may have been deleted since
        progress = Standing(session).progress
        # Trouble first, since a long list is cut at its end.
        for task in sorted(progress.tasks, key=lambda task: task.id not in progress.setbacks):
            last = progress.done.get(task.id) or progress.last_setback(task.id)
            told = (last.question, last.feedback[-400:], last.summary, last.reason) if last else ()
            said = one_line(" ".join(told), 600)
            lines.append(
                f"- Task {task.id} ({progress.state_of(task)}): {one_line(task.title)}. {said}".strip()
            )
    return "\n".join(lines)

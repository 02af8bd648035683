"""Writing an iteration into git.

Several refs cannot move as one across a crash, so the writes have a fixed order, each a compare-and-swap:
started event; record, artifacts and pin; branch; finished event; note. `recovery` completes any prefix.
"""

import time
from contextlib import suppress

from gitralph.git import RefMoved, Update
from gitralph.git.notes import without_note, write_notes
from gitralph.runner.events import Emit, Landed, Notice
from gitralph.runner.job import Outcome
from gitralph.session import messages, worktree
from gitralph.session.address import NOTES_REF
from gitralph.session.records import Record, Started
from gitralph.session.store import PROGRESS_FILE, Draft, record_path
from gitralph.text import one_line, printable, tail
from gitralph.workflow.standing import Standing

_LEARNINGS_KEPT = 30
_PROGRESS_LINES = 20


class Ledger:
    def __init__(self, standing: Standing, emit: Emit = lambda event: None) -> None:
        self.standing = standing
        self._session = standing.session
        self._address = standing.session.address
        self._repo = standing.repo
        self._emit = emit
        self._unnoted: list[Record] = []

    def begin(self, record: Record, parent: str) -> Record:
        """Give the iteration its number, which is never used again."""
        record.started = time.time()

        def start(draft: Draft) -> None:
            record.number = draft.state.iterations = draft.state.iterations + 1
            draft.state.running[record.number] = Started(
                step=record.step,
                task=record.task,
                title=record.title,
                attempt=record.attempt,
                time=record.started,
                parent=parent,
            )
            draft.message = one_line(
                f"Start iteration {record.number}, {messages.label(record)}. {record.title}", 120
            )

        self._session.write("", start)
        return record

    def keep(self, number: int, start: str, tree: str) -> str | None:
        """Pin work that is not on the branch, so that nothing can lose it."""
        if tree == self._repo.objects.tree_of(start):
            return None
        commit = self._repo.write_commit(tree, [start], f"Files of iteration {number}\n")
        ref = self._address.attempt(number)
        self._repo.refs.update(Update(ref, commit, self._repo.refs.get(ref)))
        return commit

    def land(self, outcome: Outcome, subject: str) -> Record:
        """Put the iteration on the branch: with its changes if it was accepted, else as an empty commit."""
        standing, tip = self.standing, self.standing.tip
        record = self._cleaned(outcome.record)
        if not record.by_hand:
            message = messages.commit_message(
                self._session.name, record, self._session.secrets.redact(subject)
            )
            tree = outcome.tree if record.accepted else standing.tree
            record.commit = self._repo.write_commit(tree, [tip], message, public=True)
        self._session.write(
            f"Record iteration {record.number}", lambda draft: self._store(draft, record, outcome)
        )
        if record.by_hand:
            standing.history.refresh(force=True)
        else:
            with suppress(RefMoved):  # a person was quicker; the iteration stays pinned, as after a reset
                self.advance(tip, record.commit)
                standing.history.extend(record)
        self.close(record)
        return record

    def _cleaned(self, record: Record) -> Record:
        record.seconds = round(record.seconds or time.time() - record.started, 3)
        record.feedback = printable(tail(record.feedback, 8000))
        for run in record.gates:
            run.output = printable(tail(run.output, 1500 if run.status == "passed" else 6000))
        return Record.model_validate_json(self._session.secrets.scrub(record.model_dump_json().encode()))

    def _store(self, draft: Draft, record: Record, outcome: Outcome) -> None:
        state = draft.state
        text = record.model_dump_json(indent=1, exclude_defaults=True)
        draft.files[record_path(record.number)] = text.encode()
        draft.refs.append(Update(self._address.pin(record.number), record.commit, None))
        state.spend += record.spend
        if not record.tampered:
            state.learnings = list(dict.fromkeys([*state.learnings, *record.learnings]))[-_LEARNINGS_KEPT:]
        if record.accepted:
            draft.files |= outcome.files
            state.gates = state.gates if outcome.gates is None else outcome.gates

    def advance(self, old: str, new: str) -> None:
        if notice := worktree.move_branch(self._address, old, new):
            self._emit(Notice(notice))

    def close(self, record: Record) -> None:
        """The finished event. Its commit message is the progress log's entry."""
        self.standing.refresh()
        told = record.summary if record.accepted else record.objection
        attempt = self._address.attempt(record.number)

        def finish(draft: Draft) -> None:
            draft.state.running.pop(record.number, None)
            self.write_views(draft)
            if record.accepted and (kept := self._repo.refs.get(attempt)):
                draft.refs.append(Update(attempt, None, kept))

        self._session.write(
            messages.headline(record) + (f"\n\n{messages.quote(told, 600)}" if told else ""), finish
        )
        self._unnoted.append(record)
        progress = self.standing.progress
        self._emit(Landed(record, len(progress.ticked), progress.total, self._session.state.spend))

    def write_views(self, draft: Draft) -> None:
        """The ticked task file and `progress.md`. They are for people, and decide nothing."""
        plan, progress, live = self.standing.plan, self.standing.progress, self.standing.history.live
        lines = [f"# {self._session.name}", ""]
        if plan:
            draft.files[plan.view_name] = self.standing.ticked_list()
            lines += [f"{len(progress.ticked)} done, {len(progress.open)} open.", ""]
        lines += ["## Latest iterations", "", *(f"- {messages.headline(r)}" for r in live[-_PROGRESS_LINES:])]
        lines += ["", f"The whole log: `git log {self._address.state_ref.removeprefix('refs/')}`"]
        if draft.state.learnings:
            lines += ["", "## Learnings", "", *(f"- {learning}" for learning in draft.state.learnings)]
        draft.files[PROGRESS_FILE] = "\n".join(lines).encode() + b"\n"

    def refresh_views(self, message: str) -> None:
        self.standing.refresh()
        self._session.write(message, self.write_views)

    def write_notes(self) -> None:
        if self._unnoted:
            write_notes(self._repo, NOTES_REF, {r.commit: messages.note(r) for r in self._unnoted})
            self._unnoted.clear()

    def restore_notes(self) -> None:
        """Give back the notes that a crash, a rebase or a fetch left out."""
        history = self.standing.history
        bare = without_note(self._repo, NOTES_REF, history.commits.values())
        notes = {oid: messages.note(r) for r in history.live if (oid := history.commits[r.number]) in bare}
        if notes:
            write_notes(self._repo, NOTES_REF, notes)

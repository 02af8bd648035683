"""Where each task stands, given the task list and the iterations that count."""

from collections.abc import Sequence
from typing import Literal

from gitralph.session.records import Record, State
from gitralph.tasks import Task

TaskState = Literal["open", "done", "stuck", "blocked", "manual", "skipped", "optional"]


def subject_of(step: str, task: str | None) -> str:
    """What attempts are counted for: the task, or else the step. A task's id holds no space."""
    return task or f"step {step}"


class Progress:
    def __init__(
        self, tasks: Sequence[Task], live: Sequence[Record], state: State, max_attempts: int
    ) -> None:
        self._state, self._max_attempts = state, max_attempts
        self.tasks = tasks
        self.done: dict[str, Record] = {}
        self.setbacks: dict[str, list[Record]] = {}  # since the last success
        self.flagged: list[Record] = []
        self.heard = 0
        owed: dict[str, None] = {}
        voided = {number for mark in state.marks.values() for number in mark.voided}
        for record in live:
            subject = subject_of(record.step, record.task)
            # A person's commit stays on the branch even when it fails its checks.
            if record.flags and (record.accepted or record.by_hand):
                self.flagged.append(record)
            if not record.accepted:
                if record.number not in voided and not record.interim:
                    self.setbacks.setdefault(subject, []).append(record)
                continue
            self.setbacks.pop(subject, None)
            self.heard = max(self.heard, record.heard)
            for task in record.reopens:
                self.done.pop(task, None)
            if record.task and record.number not in voided:
                self.done[record.task] = record
            if record.owes or record.repays:
                owed = dict.fromkeys(test for test in (*owed, *record.owes) if test not in record.repays)
        self.owed = list(owed)
        self.ticked = {task.id for task in tasks if task.done or task.id in self.done}
        self.skipped = {id for id, mark in state.marks.items() if mark.skipped} - self.ticked
        self.open = [t for t in tasks if not (t.optional or t.id in self.ticked or t.id in self.skipped)]
        closed = {task.id for task in tasks} - {task.id for task in self.open} if self.setbacks else ()
        # The open tasks, or the step, that no agent takes for now.
        self.held = {one: why for one in self.setbacks if one not in closed and (why := self._hold(one))}
        # Later tasks do not wait for one that needs a person's hands.
        manual = {subject for subject, why in self.held.items() if why == "manual"}
        self.settled = self.ticked | self.skipped | manual

    @property
    def total(self) -> int:
        """The tasks that are done or still to do."""
        return len(self.ticked) + len(self.open)

    @property
    def asking(self) -> list[str]:
        """The subjects that wait for an answer."""
        return [subject for subject, why in self.held.items() if why == "blocked"]

    def stands(self, record: Record) -> bool:
        """Whether it is accepted work that no later iteration has done over."""
        return self.done.get(record.task) is record if record.task else record.accepted

    def _recent(self, subject: str) -> list[Record]:
        return [record for record in self.setbacks.get(subject, ()) if record.number > self._state.granted]

    def attempts(self, subject: str) -> int:
        return sum(record.result == "failed" and not record.by_hand for record in self._recent(subject))

    def _hold(self, subject: str) -> TaskState | None:
        """Why no agent takes this until a person acts or starts the session again."""
        last = self._recent(subject)[-1:]
        if last and last[0].result == "manual":
            return "manual"
        if last and last[0].result == "blocked":
            answers = (m for m in self._state.messages if m.number > last[0].heard and m.task == subject)
            return None if any(answers) else "blocked"
        return "stuck" if self.attempts(subject) >= self._max_attempts else None

    def state_of(self, task: Task) -> TaskState:
        if task.id in self.ticked:
            return "done"
        if task.id in self.skipped:
            return "skipped"
        return self.held.get(task.id) or ("optional" if task.optional else "open")

    def last_setback(self, subject: str) -> Record | None:
        return self.setbacks[subject][-1] if subject in self.setbacks else None

"""One iteration on its way to the branch."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gitralph.git import Entry
from gitralph.git.workspace import Workspace
from gitralph.runner.events import Ending
from gitralph.session.messages import conventional
from gitralph.session.records import Gate, Record, Result
from gitralph.tasks import Task
from gitralph.workflow.briefing import Briefing
from gitralph.workflow.definition import REPAIR
from gitralph.workflow.plans import Plan


@dataclass
class Outcome:
    """What came of a job, for the ledger to write."""

    record: Record
    tree: str
    files: dict[str, Entry | bytes | None] = field(default_factory=dict)  # for the state tree
    gates: list[Gate] | None = None  # to pin from now on
    over_budget: bool = False  # a turn was ended for want of money
    halts: Ending | None = None  # no later turn could work either

    def refuse(self, feedback: str, result: Result = "failed") -> "Outcome":
        self.record.result, self.record.feedback = result, feedback
        return self


Labour = Callable[[Workspace], Outcome]  # what a worker does for a job


@dataclass(eq=False)
class Job:
    record: Record
    briefing: Briefing
    start: str  # the commit that the work starts from: the tip, or a candidate that has not landed
    start_tree: str
    seed: str  # the files that the agent finds: `start_tree`, with an earlier attempt's work on top
    plan: Plan | None  # the task list that the agent sees
    task: Task | None = None
    budget: float | None = None  # dollars that its turn may spend
    supplied: bytes | None = None  # the user's own version of the step's artifact, in place of a turn
    throwaway: bool = False  # its code is not meant for the branch, and is not kept after a crash
    workspace: Workspace | None = None
    busy: bool = False
    work: Outcome | None = None  # set when the turn has ended
    on: str | None = None  # the tree that the change was last put on top of
    candidate: str = ""  # and the result of that
    checked: Outcome | None = None
    terms: object = None  # the gates and owed tests that it was checked against

    @property
    def subject(self) -> str:
        step, task = self.briefing.step, self.task
        if task:
            return conventional(task.commit or task.summary, "fix" if step.name == REPAIR else "")
        what = self.work.record.title if self.work else ""
        kind = "fix" if step.writes else "docs" if any(step.outputs.values()) else "chore"
        return conventional(f"{kind}({step.name}): {what or step.name}")

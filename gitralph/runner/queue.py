"""The merge queue: each change is checked on top of those ahead of it, and lands only if that tree passes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gitralph.runner.job import Job, Outcome
from gitralph.tasks import Task
from gitralph.workflow.definition import REPAIR
from gitralph.workflow.position import Finish, Work
from gitralph.workflow.standing import Standing


@dataclass(frozen=True)
class Ahead:
    """What the branch will be if all that is queued lands."""

    tree: str
    tasks: frozenset[str]


class MergeQueue:
    def __init__(
        self, standing: Standing, check: Callable[[Job], None], land: Callable[[Job, Outcome], None]
    ) -> None:
        """`check` starts the checks of a job's candidate, if there is room for that now."""
        self._standing, self._check, self._land = standing, check, land
        self.jobs: list[Job] = []  # in the order that their turns ended
        self.ahead = Ahead(standing.tree, frozenset())

    def advance(self) -> None:
        while landing := self._next_landing():
            self.jobs.remove(landing[0])
            self._land(*landing)

    def give_up(self, why: str) -> None:
        """Record what cannot land now. Its files stay pinned, and its next attempt starts from them."""
        while self.jobs:
            job = self.jobs.pop(0)
            assert job.work
            work = job.work
            self._land(job, work.refuse(why, "interrupted") if work.record.accepted else work)

    def _next_landing(self) -> tuple[Job, Outcome] | None:
        """Line the jobs up on the tip, start the checks that are due, and return a job that can land."""
        progress, waiting = self._standing.progress, list(self.jobs)
        tree, queued, first = self._standing.tree, set[str](), True
        while job := next((job for job in waiting if self._may_follow(job, queued)), None):
            waiting.remove(job)
            assert job.work
            if not job.busy and self._is_unwanted(job):
                return job, job.work.refuse("What was asked changed during its turn.", "interrupted")
            if not job.work.record.accepted:
                if self._may_follow(job, set()):  # not built on anything that could yet fail
                    return job, job.work
                continue
            if job.on != tree:
                if job.busy:  # its running check is of no use now, and all behind it must wait
                    break
                merged = self._standing.repo.merge_trees(job.start_tree, tree, job.work.tree)
                if merged.conflicts and first:
                    paths = ", ".join(merged.conflicts[:20])
                    return job, job.work.refuse(
                        f"It conflicts with what landed meanwhile, in {paths}.", "conflict"
                    )
                if merged.conflicts:
                    continue
                job.on, job.candidate, job.checked = tree, merged.tree, None
            if first and job.terms != self._standing.terms:
                job.checked = None  # one ahead of it pinned a gate or left tests owed
            if not job.checked and not job.busy:
                self._check(job)
            if job.checked and first:
                return job, job.checked
            if job.checked and not job.checked.record.accepted:
                continue  # the fault may be in one ahead of it; those behind go on without it
            tree, first = job.checked.tree if job.checked else job.candidate, False
            queued.update([job.task.id] if job.task else [])
        self.ahead = Ahead(tree, frozenset(queued - progress.settled))
        return None

    def _may_follow(self, job: Job, queued: set[str]) -> bool:
        settled, known = self._standing.progress.settled, self._known()
        needs = job.task.after if job.task else ()
        return all(task in settled or task in queued or task not in known for task in needs)

    def _is_unwanted(self, job: Job) -> bool:
        step, action = job.briefing.step, self._standing.action
        if step.name == REPAIR:
            return action != Finish()
        if job.task:
            now = self._known().get(job.task.id)
            same = now and (now.summary, now.body) == (job.task.summary, job.task.body)
            return not same or job.task.id in self._standing.progress.settled
        return action != Work(step)

    def _known(self) -> Mapping[str, Task]:
        return self._standing.plan.tasks.by_id if self._standing.plan else {}

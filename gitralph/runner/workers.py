"""Jobs, from their start to their landing. Workers run turns and checks; only the coordinator writes refs."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

from gitralph.errors import Interrupted
from gitralph.gates import SetupFailed, Submission, is_check_only
from gitralph.git.workspace import Workspace
from gitralph.runner import spending
from gitralph.runner.checking import check, submission
from gitralph.runner.concluding import conclude
from gitralph.runner.context import Context
from gitralph.runner.events import Activity, Began, Ending
from gitralph.runner.job import Job, Labour, Outcome
from gitralph.runner.ledger import Ledger
from gitralph.runner.pool import claim_file
from gitralph.runner.queue import MergeQueue
from gitralph.runner.turn import take_turn
from gitralph.session.messages import commit_message
from gitralph.session.records import Record
from gitralph.tasks import Task
from gitralph.text import one_line
from gitralph.workflow import artifacts
from gitralph.workflow.briefing import brief
from gitralph.workflow.definition import Step
from gitralph.workflow.progress import subject_of

Inbox = SimpleQueue[Callable[[], None]]


class Workers:
    def __init__(self, context: Context, ledger: Ledger, inbox: Inbox) -> None:
        self._context, self._ledger, self._inbox = context, ledger, inbox
        self._standing, self._repo = ledger.standing, context.repo
        self._threads = ThreadPoolExecutor(max_workers=2 * context.settings.jobs)
        self.queue = MergeQueue(self._standing, self._start_check, self._land)
        self.working: list[Job] = []
        self.started = self.failures_in_a_row = 0
        self.last_landing = 0.0
        self.halt: Ending | None = None
        self._at_once = context.settings.jobs

    @property
    def jobs(self) -> list[Job]:
        return [*self.working, *self.queue.jobs]

    @property
    def busy(self) -> bool:
        return any(job.busy for job in self.jobs)

    @property
    def has_room(self) -> bool:
        """One job is strictly serial. With more, checking overlaps working, up to a few changes ahead."""
        if self._at_once == 1:
            return not self.jobs
        is_free = len(self.working) < self._at_once and len(self.jobs) < 3 * self._at_once
        return is_free and self._share_among(1) != 0

    @property
    def money_left(self) -> float | None:
        unrecorded = sum(job.record.spend.cost_usd or 0 for job in self.queue.jobs)
        return spending.left(self._context.settings, self._standing.session.state, unrecorded)

    def _share_among(self, turns: int) -> float | None:
        """Some engines tell a turn's cost only at its end, so the money is divided before turns start."""
        if (left := self.money_left) is None:
            return None
        unclaimed = max(0, left - sum(job.budget or 0 for job in self.working))
        return round(unclaimed / min(turns, self._at_once - len(self.working)), 6)

    def close(self) -> None:
        self._threads.shutdown()

    def start(
        self, step: Step, task: Task | None, feedback: str = "", *, on_queue: bool = False, among: int = 1
    ) -> None:
        """Start a turn at the tip, or with `on_queue` on top of the changes that are still being checked.

        `among` counts the turns that could start now, which share the money that is left.
        """
        standing = self._standing
        tree = self.queue.ahead.tree if on_queue else standing.tree
        start = self._commit_with(tree)
        briefing = brief(standing, step, task)
        seed, conflicts = tree, list[str]()
        if step.kind != "refine":  # its "nothing found" must be about files that are on the branch
            seed, conflicts = self._earlier_work(subject_of(step.name, task.id if task else None), tree)
        briefing = replace(
            briefing, resumed=seed != tree, conflicts=conflicts, feedback=briefing.feedback or feedback
        )
        taken = {job.record.worker for job in self.working}
        record = Record(
            step=step.name,
            result="passed",
            task=task.id if task else None,
            title=one_line(task.title, 300) if task else "",
            attempt=briefing.attempt,
            heard=briefing.heard,
            worker=next(number for number in range(1, len(taken) + 2) if number not in taken),
        )
        self._ledger.begin(record, start)
        job = Job(record, briefing, start, tree, seed, standing.plan, task)
        job.budget = self._share_among(among)
        job.supplied = artifacts.supplied(standing, step)
        self.working.append(job)
        self.started += 1
        self._context.emit(Began.of(record))
        untouched = (
            self._submission(job, tree, tree) if task and is_check_only(task) and seed == tree else None
        )
        labour: Labour = partial(self._turn, job, untouched)
        if step.aide:
            if step.aide not in self._context.aides:
                raise standing.workflow.fault(step, "aide", f"there is no aide {step.aide!r}")
            labour = self._context.aides[step.aide](self._context, standing, job, labour)
        self._submit(job, labour, self._turn_ended)

    def _earlier_work(self, subject: str, tree: str) -> tuple[str, list[str]]:
        """`tree` with the last attempt's files on top, unless that attempt tampered with the checks."""
        setback = self._standing.progress.last_setback(subject)
        kept = (
            setback
            and not setback.tampered
            and self._repo.refs.get(self._context.address.attempt(setback.number))
        )
        if not kept:
            return tree, []
        attempt = self._repo.objects.commit(kept)
        return self._repo.merge_trees(self._repo.objects.tree_of(attempt.parent), tree, attempt.tree)

    def _turn(self, job: Job, untouched: Submission | None, workspace: Workspace) -> Outcome:
        if untouched:  # a checkpoint that already holds costs no agent call
            record = job.record.model_copy(deep=True)
            trial = check(self._context, record, job.briefing, workspace, untouched, job.budget)
            if trial.record.accepted:
                return Outcome(job.record, job.start_tree)
            job.briefing = replace(job.briefing, feedback=trial.record.feedback)
        try:
            return take_turn(self._context, job, workspace)
        except SetupFailed as error:
            if job.seed == job.start_tree:
                raise
            # The earlier attempt broke the set-up; only an agent can be asked to do better.
            job.seed = job.start_tree
            job.briefing = replace(job.briefing, resumed=False, feedback=error.message)
            return take_turn(self._context, job, workspace)

    def _submit(
        self, job: Job, work: Callable[[Workspace], Outcome], then: Callable[[Job, Outcome], None]
    ) -> None:
        workspace = job.workspace = self._context.pool.take(self._standing.overlay(), job.workspace)
        job.busy = True

        def collect(future: Future[Outcome]) -> None:
            try:
                outcome = future.result()
            except Interrupted:
                outcome = Outcome(job.record, job.seed).refuse("The run was stopped.", "interrupted")
            job.busy = False
            workspace.look_ahead()
            then(job, outcome)
            self._context.pool.give_back(workspace)

        self._threads.submit(work, workspace).add_done_callback(
            lambda done: self._inbox.put(partial(collect, done))
        )

    def _turn_ended(self, job: Job, outcome: Outcome) -> None:
        assert job.workspace
        self._ledger.keep(job.record.number, job.start, outcome.tree)
        claim_file(job.workspace.path).unlink(missing_ok=True)
        if not job.task and outcome.record.accepted:
            conclude(self._standing, job.briefing.step, outcome)
        job.work = outcome
        self.working.remove(job)
        self.queue.jobs.append(job)
        self._heed(outcome)
        self._context.emit(Activity(job.record.number, "queued", "waiting for its checks"))

    def _start_check(self, job: Job) -> None:
        assert job.work and job.on
        outputs = {output.path for output in job.briefing.outputs}
        changes_code = job.task or any(
            job.briefing.step.writes and path not in outputs
            for path, _, _ in self._repo.objects.changes(job.on, job.candidate)
        )
        if not changes_code:
            job.checked, job.terms = replace(job.work, tree=job.candidate), self._standing.terms
        elif (
            not self._context.cancel.is_set()
            and sum(other.busy for other in self.queue.jobs) < self._context.settings.jobs
        ):
            change = self._submission(job, job.on, job.candidate)
            record = job.record.model_copy(deep=True)  # the check may have to be made again
            job.terms = self._standing.terms
            budget = (left := self.money_left) and left / len(self.jobs)
            work = partial(check, self._context, record, job.briefing, change=change, budget=budget)
            self._submit(job, work, self._check_ended)

    def _submission(self, job: Job, parent: str, tree: str) -> Submission:
        head = self._commit_with(parent)
        message = commit_message(self._context.address.name, job.record, job.subject)
        return submission(
            self._standing, job.record, job.task, parent=parent, tree=tree, head=head, message=message
        )

    def _commit_with(self, tree: str) -> str:
        """The tip, or a stand-in for what it will be."""
        tip = self._standing.tip
        if tree == self._standing.tree:
            return tip
        return self._repo.write_commit(tree, [tip], "Work that is still being checked\n")

    def _check_ended(self, job: Job, outcome: Outcome) -> None:
        assert job.work
        job.record.spend = outcome.record.spend  # a referee was paid, whatever becomes of this check
        job.checked = replace(outcome, files=job.work.files)
        self._heed(outcome)

    def _heed(self, outcome: Outcome) -> None:
        self.halt = self.halt or outcome.halts
        if outcome.over_budget:
            self._at_once = 1  # a share was too little, so from now on each turn gets all that is left

    def _land(self, job: Job, outcome: Outcome) -> None:
        record = self._ledger.land(outcome, job.subject)
        if record.result in ("passed", "failed"):
            self.failures_in_a_row = 0 if record.accepted else self.failures_in_a_row + 1
        self.last_landing = record.started + record.seconds

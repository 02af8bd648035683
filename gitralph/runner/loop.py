"""The coordinator: read history, land what is checked, start what is ready, and wait."""

import time
from dataclasses import replace
from itertools import chain, islice
from queue import Empty

from gitralph import tasks
from gitralph.config import Settings
from gitralph.errors import ExitCode, Interrupted
from gitralph.git.checkout import operation_on
from gitralph.runner import endings
from gitralph.runner.adoption import adopt
from gitralph.runner.context import Context
from gitralph.runner.control import Control
from gitralph.runner.events import Ending, Notice, Suggestion
from gitralph.runner.finishing.finish import Red, finish, prepare_repair
from gitralph.runner.ledger import Ledger
from gitralph.runner.listening import TaskFileWatch
from gitralph.runner.workers import Workers
from gitralph.text import count, duration
from gitralph.workflow.briefing import REPAIR_STEP, REPAIR_TASK
from gitralph.workflow.definition import REPAIR, Step
from gitralph.workflow.position import Approval, Stop, Work
from gitralph.workflow.progress import subject_of

_QUIET_SECONDS = 0.05
_LOOK_AGAIN_SECONDS = 1.0  # people may add tasks or move the branch while all workers are busy


def iteration_limit(settings: Settings, task_count: int) -> int:
    return settings.max_iterations or max(100, 3 * task_count)


class Loop:
    def __init__(self, context: Context, ledger: Ledger, control: Control, known_failure: str = "") -> None:
        """`known_failure` is what the gates said of the tip, if they fail there."""
        self._context, self._ledger, self._control = context, ledger, control
        self._standing, self._settings = ledger.standing, context.settings
        self._workers = Workers(context, ledger, control.inbox)
        self._task_file = TaskFileWatch(context, ledger)
        self._red = Red(self._standing.tree, known_failure) if known_failure else None

    def run(self) -> Ending:
        try:
            while True:
                if ending := self._wait_out_a_rebase():
                    return ending
                self._standing.refresh()
                self._task_file.listen()
                self._workers.queue.advance()
                if not self._must_end() and not self._limit() and not self._pause_left():
                    self._start_ready_work()
                if self._workers.busy:
                    # Notes are only a view, so they wait for a quiet moment.
                    if not self._wait(_QUIET_SECONDS):
                        self._ledger.write_notes()
                        self._wait(_LOOK_AGAIN_SECONDS)
                elif self._workers.queue.jobs:
                    self._workers.queue.give_up("The run ended, or work that this builds on did not land.")
                elif ending := self._when_idle():
                    return ending
        except BaseException:
            self._control.cancel.set()
            raise
        finally:
            self._workers.close()

    def _wait(self, seconds: float) -> bool:
        """Whether something happened."""
        if self._control.stopping and self._context.held_until > time.time() + 5:
            self._control.cancel.set()  # "after this iteration" must not mean hours at a usage limit
        try:
            call = self._control.inbox.get(timeout=seconds)
        except Empty:
            return False
        call()
        return True

    def _wait_out_a_rebase(self) -> Ending | None:
        """Nothing may land meanwhile: the rebase could not finish, and its abort would drop the work."""
        address, told = self._context.address, False
        while operation := operation_on(address.repo, address.branch):
            problem = f"A {operation} of {address.short_branch} is under way; finish or abort it."
            if not self._workers.jobs:
                return endings.stopped(problem, ExitCode.NEEDS_PERSON)
            if not self._workers.busy and (ending := self._must_end()):
                return ending  # the next start records the jobs, whose files are pinned
            if not told:
                self._context.emit(Notice(f"{problem} Until then, nothing lands."))
            told = True
            self._wait(_LOOK_AGAIN_SECONDS)
        return None

    def _start_ready_work(self) -> None:
        action, workers = self._standing.action, self._workers
        if not isinstance(action, Work) or self._standing.unchecked:
            return
        if action.step.kind == "tasks":
            self._start_tasks(action.step)
        elif not workers.jobs and subject_of(action.step.name, None) not in self._standing.progress.held:
            workers.start(action.step, None)

    def _start_tasks(self, step: Step) -> None:
        workers, progress = self._workers, self._standing.progress
        if not workers.has_room:
            return
        queued = workers.queue.ahead.tasks
        taken = {job.task.id for job in workers.jobs if job.task} | set(progress.held)
        ready = tasks.ready(self._standing.require_plan().tasks, progress.settled | queued, taken)
        first = list(islice(ready, self._settings.jobs))  # a long list is read no further than needed
        for passed, task in enumerate(chain(first, ready)):
            sharing = [job for job in workers.jobs if job.task and tasks.overlap(task, job.task)]
            if any(job in workers.working for job in sharing):
                continue
            red = self._red.failure if self._red and self._red.tree == self._standing.tree else ""
            on_queue = bool(sharing) or not queued.isdisjoint(task.after)
            workers.start(step, task, red, on_queue=on_queue, among=max(1, len(first) - passed))
            if not workers.has_room or self._limit() or self._settings.pause:
                return

    def _when_idle(self) -> Ending | None:
        """Nothing is under way: say how the run ends, or do what the coordinator does alone."""
        standing = self._standing
        self._ledger.write_notes()
        if ending := self._must_end():
            return ending
        try:
            if standing.unchecked:
                return adopt(self._context, self._ledger, standing.unchecked[0])
            match standing.action:
                case Stop(after):
                    return endings.stopped(f"Stopped after the step {after}, as asked.")
                case Approval() as approval:
                    return endings.awaiting(standing, approval)
                case Work(step):
                    return self._why_no_work(step)
            return self._finish()
        except Interrupted:
            standing.refresh()
            return self._must_end()

    def _why_no_work(self, step: Step) -> Ending | None:
        progress = self._standing.progress
        if step.kind == "tasks":
            could_go_on = any(
                tasks.ready(self._standing.require_plan().tasks, progress.settled, set(progress.held))
            )
        else:
            could_go_on = subject_of(step.name, None) not in progress.held
        if not could_go_on:
            return endings.held(self._standing)
        if ending := self._limit():
            return ending
        self._wait(min(self._pause_left(), _LOOK_AGAIN_SECONDS))
        return None

    def _finish(self) -> Ending | None:
        standing = self._standing
        if not (self._red and self._red.final and self._red.tree == standing.tree):
            result = finish(self._context, self._ledger, self._settings.finish, self._must_end)
            if not isinstance(result, Red):
                return result
            self._red = result
        if REPAIR in standing.progress.held:
            held = endings.held(standing)
            return replace(held, details=[*endings.still_red(self._red.failure).details, *held.details])
        granted = standing.session.state.granted
        repairs = sum(
            r.step == REPAIR and r.result == "passed" and r.number > granted for r in standing.history.live
        )
        if repairs >= self._settings.max_attempts:
            return endings.still_red(self._red.failure)
        if ending := self._limit():
            return ending
        self._red = prepare_repair(self._context, self._ledger, self._red)
        self._workers.start(REPAIR_STEP, REPAIR_TASK, self._red.failure)
        return None

    def _pause_left(self) -> float:
        return (
            max(0, self._workers.last_landing + self._settings.pause - time.time())
            if self._settings.pause
            else 0
        )

    def _must_end(self) -> Ending | None:
        control, state = self._control, self._standing.session.state
        if state.status != "open":
            code = ExitCode.INTERRUPTED if control.interrupted else ExitCode.FINISHED
            return Ending(code, f"Session {state.name} was {state.status}.")
        if control.interrupted:
            return endings.stopped("Interrupted. Unfinished work is kept.", ExitCode.INTERRUPTED)
        if control.out_of_time:
            return endings.limited(f"the time limit of {duration(self._settings.max_time or 0)}")
        if control.stopping:
            return endings.stopped("Stopped, as asked.")
        return self._workers.halt

    def _limit(self) -> Ending | None:
        """A limit that allows no further agent call."""
        settings, workers = self._settings, self._workers
        allowed = iteration_limit(settings, len(self._standing.progress.tasks))
        if workers.started >= allowed:
            more = Suggestion("git ralph start --max-iterations N", "with another limit")
            ending = endings.limited(f"the limit of {count(allowed, 'iteration')}")
            return replace(ending, suggestions=[*ending.suggestions, more])
        if (money := workers.money_left) is not None and money <= 0:
            return endings.out_of_money(settings.max_cost)
        if workers.failures_in_a_row >= settings.max_failures:
            return endings.limited(f"{settings.max_failures} failed iterations in a row")
        return None

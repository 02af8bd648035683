"""What comes next: a pure function of the workflow, the task list and the branch's history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from gitralph.session.records import Finding, Options, Record
from gitralph.workflow.definition import END, ESCALATE, Route, Step, Workflow


@dataclass(frozen=True)
class Work:
    step: Step


@dataclass(frozen=True)
class Approval:
    """A person must approve the step's work or send it back. `trouble` says why, if it is not routine."""

    step: Step
    record: Record
    trouble: str = ""


@dataclass(frozen=True)
class Stop:
    after: str


@dataclass(frozen=True)
class Finish:
    pass


Action = Work | Approval | Stop | Finish


@dataclass(frozen=True)
class Facts:
    live: Sequence[Record]
    options: Options
    granted: int
    quick: bool
    tasks_open: bool
    holds: Callable[[str], bool]  # evaluates a step's `when`


def next_action(workflow: Workflow, facts: Facts) -> Action:
    moves = _moves(workflow, facts.live)
    first = facts.options.first or workflow.steps[0].name
    # Documents that were supplied for steps before the first are taken in ahead of it.
    ahead = [step for step in workflow.steps[: workflow.index(first)] if step.name in facts.options.supplied]
    if [move.step for move in moves] == [step.name for step in ahead[: len(moves)]]:
        if len(moves) < len(ahead):
            return Work(ahead[len(moves)])
        return _settle(workflow, facts, first, forced=bool(facts.options.first))
    last = moves[-1]
    step = workflow.step(last.step)
    if step.kind == "tasks" or last.result in ("entered", "returned"):
        return _settle(workflow, facts, step.name, forced=True)
    if last.result == "approved":
        return _settle(workflow, facts, workflow.resolve(step))
    target, trouble = _leads_to(workflow, step, moves)
    if target is None:
        return Work(step)
    if target == ESCALATE:
        return Approval(step, last, trouble)
    if facts.options.stop_after == step.name and last.number > facts.granted:
        return Stop(step.name)
    if step.approve and not facts.quick:
        return Approval(step, last)
    return _settle(workflow, facts, target)


def _moves(workflow: Workflow, live: Sequence[Record]) -> list[Record]:
    names = {step.name for step in workflow.steps}
    live = [record for record in live if not record.interim]
    return [r for r in live if r.step in names and r.accepted and r.result != "edited" and not r.by_hand]


def _settle(workflow: Workflow, facts: Facts, name: str, *, forced: bool = False) -> Action:
    """Go on from step `name`, past whatever has nothing to do. A `forced` step runs whatever its `when`."""
    stop_after, skipped = facts.options.stop_after, facts.options.skip
    passed: set[str] = set()
    while name != END and name not in passed:
        if stop_after and (stop_after in passed or workflow.index(name) > workflow.index(stop_after)):
            return Stop(stop_after)
        step = workflow.step(name)
        wanted = name not in skipped and (forced or not step.when or facts.holds(step.when))
        if wanted and (step.kind != "tasks" or facts.tasks_open):
            return Work(step)
        passed.add(name)
        name, forced = workflow.past(step) if name in skipped else workflow.resolve(step), False
    tasks = workflow.tasks_step
    if stop_after:
        return Stop(stop_after)
    if tasks and facts.tasks_open and tasks.name not in skipped:  # added or reverted after its step
        return Work(tasks)
    return Finish()


def is_exhausted(step: Step, verdict: str, live: Sequence[Record]) -> bool:
    """Whether giving `verdict` once more would pass its bound. A person's word starts the count again."""
    route = step.verdicts[verdict]
    own = (record for record in reversed(live) if record.step == step.name and record.accepted)
    since_a_person = takewhile(lambda record: record.result in ("passed", "edited"), own)
    return route.max is not None and sum(record.verdict == verdict for record in since_a_person) >= route.max


def _leads_to(workflow: Workflow, step: Step, moves: list[Record]) -> tuple[str | None, str]:
    """Where the last turn leads (None: to another turn of the same step), and what is amiss, if anything."""
    last = moves[-1]
    if step.kind == "decide":
        route = step.verdicts.get(last.verdict, Route(to=step.name))  # the definition may have changed since
        if last.verdict in step.verdicts and is_exhausted(step, last.verdict, moves[:-1]):
            trouble = f"{step.name} gave {last.verdict} again, after the {route.max} times that are allowed"
            return workflow.resolve(step, route.exhausted), trouble
        return workflow.resolve(step, route.to), f"{step.name} gave {last.verdict}"
    if step.kind == "refine" and fixable(last.findings):
        trouble = why_refining_stops(step, moves)
        return workflow.resolve(step, step.exhausted) if trouble else None, trouble
    return workflow.resolve(step), ""


def fixable(findings: list[Finding] | None) -> list[Finding]:
    return [finding for finding in findings or [] if not finding.needs_person]


def why_refining_stops(step: Step, live: Sequence[Record]) -> str:
    """Why a refine step takes no further turn although findings are left; empty while it goes on."""
    accepted = (record for record in reversed(live) if record.accepted and record.result != "edited")
    turns = list(takewhile(lambda r: r.step == step.name and r.result == "passed", accepted))[::-1]
    counts = [len(fixable(turn.findings)) for turn in turns]
    if not turns or not counts[-1]:
        return ""
    last = turns[-1]
    if len(turns) >= 2 and all(turn.before == turn.after for turn in turns[-2:]):
        why = "two turns changed nothing"
    elif last.before != last.after and any(last.after == turn.before for turn in turns):
        why = "it came back to an earlier version"
    elif len(turns) > 3 and min(counts[-3:]) >= min(counts[:-3]):
        why = "three turns brought no fewer findings"
    elif len(turns) >= step.max:
        why = f"it used its {step.max} turns"
    else:
        return ""
    return f"{step.name} stopped with findings left: {why}"

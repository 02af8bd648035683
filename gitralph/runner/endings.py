"""The ways that a run ends short of delivery, each with the commands that go on from there."""

from gitralph.errors import ExitCode
from gitralph.runner.events import Ending, StepOutcome, Suggestion
from gitralph.session.messages import finding_line, label
from gitralph.session.records import Record, Spend
from gitralph.text import count, dollars, head, one_line, tail
from gitralph.workflow.definition import END, REPAIR
from gitralph.workflow.position import Approval, Finish, Stop, why_refining_stops
from gitralph.workflow.standing import Standing

GO_ON = Suggestion("git ralph start", "go on")
SYNC = Suggestion("git ralph pr sync", "work through its review and failed checks")
MERGE = Suggestion("git ralph merge", "squash it into its base")
_DIFF_LIMIT = 20_000


def stopped(headline: str, code: ExitCode = ExitCode.FINISHED) -> Ending:
    return Ending(code, headline, suggestions=[GO_ON])


def limited(what: str, command: str = GO_ON.command) -> Ending:
    return Ending(
        ExitCode.WORK_REMAINS, f"Work remains: the run reached {what}.", [], [Suggestion(command, "go on")]
    )


def out_of_money(cap: float | None) -> Ending:
    return limited(f"the cost limit of {dollars(cap)}", "git ralph start --max-cost DOLLARS")


def still_red(failure: str) -> Ending:
    repair = Suggestion("git ralph start", "have an agent repair it")
    return Ending(
        ExitCode.WORK_REMAINS, "The final gates fail, so nothing was merged.", [tail(failure, 3000)], [repair]
    )


def unfinished(standing: Standing) -> Ending:
    progress = standing.progress
    needs_person = any(progress.state_of(task) in ("blocked", "manual") for task in progress.open)
    left = (
        f"{count(len(progress.open), 'task')} still open"
        if progress.open
        else "the workflow is not at its end"
    )
    return Ending(
        ExitCode.NEEDS_PERSON if needs_person else ExitCode.WORK_REMAINS,
        f"Not merged: {left}.",
        [
            f"  {task.id} ({progress.state_of(task)}) {one_line(task.title, 80)}"
            for task in progress.open[:10]
        ],
        [GO_ON, Suggestion("git ralph merge --partial", "merge what is done, and close the session")],
    )


def held(standing: Standing) -> Ending:
    """All that is left waits for an answer, for a person's hands, or for fresh attempts."""
    progress, subjects = standing.progress, standing.progress.held
    details, suggestions = [], []
    for subject, why in list(subjects.items())[:10]:
        last = progress.setbacks[subject][-1]
        name = f"{label(last)} ({one_line(last.title, 60)})".removesuffix(" ()")
        name = name[0].upper() + name[1:]
        if why == "blocked":
            details.append(f"{name} asks: {last.question or '(it gave no question)'}")
            target = f" --task {last.task}" if last.task and len(subjects) > 1 else ""
            suggestions.append(Suggestion(f'git ralph say{target} "ANSWER"', "answer it"))
        elif why == "manual":
            details.append(f"{name} needs a person: {last.reason or last.summary or last.question}")
            suggestions.append(Suggestion("git ralph edit", "tick its box once you have done it"))
        else:
            tries = count(progress.attempts(subject), "attempt")
            # What the agent was told to write in its result is of no use to a person.
            told = "\n\n".join(part for part in last.feedback.split("\n\n") if "$RALPH_RESULT" not in part)
            details.append(f"{name} is stuck after {tries}:\n{tail(told or last.feedback, 1500)}")
            details += [f"The agent said: {tail(last.summary, 600)}"] if last.summary else []
            details += last.notices
            suggestions.append(Suggestion(f"git ralph show {last.number}", "see the last attempt"))
            suggestions.append(Suggestion('git ralph say "HINT"', "help the next one"))
            if last.task and last.task != REPAIR:
                suggestions.append(Suggestion("git ralph edit", "reword the task, or tick it yourself"))
        if last.task and last.task != REPAIR and why != "blocked":
            suggestions.append(Suggestion(f"git ralph skip {last.task}", "go on without it"))
    suggestions = [*dict.fromkeys(suggestions), GO_ON]
    if set(subjects.values()) <= {"stuck"}:
        return Ending(ExitCode.WORK_REMAINS, "Work remains: the attempts are used up.", details, suggestions)
    asks = "blocked" in subjects.values()
    return Ending(
        ExitCode.NEEDS_PERSON,
        "The session needs you.",
        details,
        suggestions,
        wants="answer" if asks else None,
    )


def awaiting(standing: Standing, approval: Approval) -> Ending:
    step, record = approval.step, approval.record
    details = list(filter(None, (record.summary, *record.notices)))
    details += [finding_line(finding) for finding in (record.findings or [])[:20]]
    suggestions = [Suggestion(f"git ralph show {name}", "read it") for name in step.outputs]
    if not approval.trouble:
        suggestions += [Suggestion(f"git ralph edit {name}", "change it") for name in step.outputs]
    suggestions += [
        Suggestion("git ralph approve", "accept it as it is, and go on"),
        Suggestion('git ralph approve --back "COMMENT"', f"send it back to {step.name}"),
    ]
    headline = f"The session needs you: {approval.trouble or f'{step.name} waits for your approval'}."
    return Ending(ExitCode.NEEDS_PERSON, headline, details, suggestions, wants="approval")


def flagged(standing: Standing, records: list[Record]) -> Ending:
    details, diffs = [], []
    for record in records:
        details.append(
            f"Iteration {record.number}, {label(record)}: {record.reason or 'no reason was given'}"
        )
        details += [f"  {flag}" for flag in record.flags]
        commit = standing.history.commit_of(record)
        paths = dict.fromkeys(flag.path for flag in record.flags)
        diffs.append(standing.repo.diff(standing.repo.objects.tree_of(commit.parent), commit.tree, *paths))
    numbers = [0, *(record.number for record in standing.history.live)]
    before = numbers[numbers.index(records[0].number) - 1]
    suggestions = [
        Suggestion("git ralph merge", "accept these changes, and merge"),
        Suggestion(f"git ralph revert {before}", "go back to before them"),
    ]
    headline = f"Not merged: {count(len(records), 'iteration')} changed what the checks expect."
    return Ending(
        ExitCode.NEEDS_PERSON, headline, details, suggestions, diff=head("".join(diffs), _DIFF_LIMIT)
    )


def left_for_a_person(standing: Standing) -> list[str]:
    """What refine steps did not fix: findings that take judgement, and all of a step that stopped early."""
    lines, live = [], standing.history.live
    for step in standing.workflow.steps:
        turns = [index for index, r in enumerate(live) if r.step == step.name and r.result == "passed"]
        if step.kind == "refine" and turns and (findings := live[turns[-1]].findings):
            why = why_refining_stops(step, live[: turns[-1] + 1]) or f"{step.name} left these for you"
            lines += [f"{why}:", *(finding_line(finding) for finding in findings[:20])]
    return lines


def step_outcomes(standing: Standing) -> list[StepOutcome]:
    workflow, action = standing.workflow, standing.action
    if isinstance(action, Stop):
        reached = workflow.index(action.after) + 1
    else:
        reached = workflow.index(END if isinstance(action, Finish) else action.step.name)
    outcomes = []
    for index, step in enumerate(workflow.steps):
        own = [r for r in standing.history.live if r.step == step.name and r.result != "entered"]
        cost = sum((record.spend for record in own), Spend()).cost_usd
        seconds = sum(record.seconds for record in own)
        outcomes.append(
            StepOutcome(
                step.name,
                "executed" if own else "skipped" if index < reached else "pending",
                len(own),
                seconds,
                cost,
            )
        )
    return outcomes

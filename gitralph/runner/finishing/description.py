"""What a pull request says: first what a reviewer must look at, then the rest."""

import re

from gitralph.forge.gh import Api
from gitralph.forge.markdown import fitted, inert, size, unlinked
from gitralph.runner.finishing import squash
from gitralph.session.messages import gate_line
from gitralph.session.records import Record
from gitralph.text import count, dollars, duration
from gitralph.workflow.standing import Standing

_ISSUE = re.compile(r"\n\nFrom issue (?P<repository>[\w.-]+/[\w.-]+)?#(?P<number>\d+)\.\Z")


def issue_line(api: Api, number: int) -> str:
    """The last line of a goal that came from an issue. A bare number is of the remote's own repository."""
    return f"From issue {api.full_name if api.fork else ''}#{number}."


def issue_number(goal: str) -> int | None:
    return int(issue["number"]) if (issue := _ISSUE.search(goal)) else None


def title(standing: Standing) -> str:
    return unlinked(standing.session.secrets.redact(squash.title(standing)))


def body(standing: Standing, room: int, *, complete: bool, fork: Api | None = None) -> str:
    """`fork` has the branch, where the pull request is in another repository."""
    progress = standing.progress

    def entry(record: Record) -> str:
        return f"{inert(record.title or record.step)} ({standing.history.commits[record.number]})"

    def why(record: Record) -> str:
        return f": {inert(record.reason, 400)}" if record.reason else ""

    flagged = []
    for record in progress.flagged:
        flagged.append(f"- {entry(record)}{why(record)}")
        flagged += [f"  - {inert(flag.path)}: {inert(flag.what)}" for flag in record.flags[:20]]
    counting = filter(progress.stands, standing.history.live)
    unproved = [f"- {entry(record)}{why(record)}" for record in counting if record.proof == "unproved"]
    task_lines = []
    for task in progress.tasks:
        done = progress.done.get(task.id)
        facts = (
            f"{standing.history.commits[done.number]}, {done.proof or 'passed'}"
            if done
            else progress.state_of(task)
        )
        task_lines.append(f"- [{'x' if task.id in progress.ticked else ' '}] {inert(task.title)} ({facts})")
    sections = [
        ("Flagged: these change what the checks expect", flagged),
        ("Unproved: no test shows that these work", unproved),
        ("Tasks", task_lines),
    ]
    opening = _goal(standing, complete, fork)
    ending = _footer(standing, complete)
    middle = fitted(sections, room - size(opening + ending) - 4)
    return standing.session.secrets.redact("\n\n".join(filter(None, (opening, middle, ending))))


def _goal(standing: Standing, complete: bool, fork: Api | None) -> str:
    state = standing.session.state
    goal = _ISSUE.sub("", state.goal)
    if not goal:
        goal = f"The tasks of {standing.plan.tasks.name.rpartition('/')[2]}." if standing.plan else state.name
    text = f"**Goal:** {inert(goal, 1000)}"
    if issue := _ISSUE.search(state.goal):
        repository = issue["repository"] or (fork.full_name if fork else "")
        text += f"\n\n{'Closes' if complete else 'Part of'} {repository}#{issue['number']}."
    return text


def _footer(standing: Standing, complete: bool) -> str:
    state = standing.session.state
    latest = next((r.gates for r in reversed(standing.history.live) if r.accepted and r.gates), [])
    gates = [f"- {inert(gate_line(run))}" for run in latest[:20]]
    if not state.gates:
        verdict = "The session has no gates."
    elif complete:
        verdict = "The final gates passed in a fresh checkout."
    else:
        verdict = "Work remains: the final gates have yet to pass."
    spent = f"{count(state.iterations, 'iteration')}, agent time {duration(state.spend.seconds)}"
    paragraphs = [
        "## Gates and cost",
        "\n".join(gates),
        f"{verdict} {spent}, cost {dollars(state.spend.cost_usd)}.",
        f"Ralph-Session: {state.name}",
    ]
    return "\n\n".join(filter(None, paragraphs))

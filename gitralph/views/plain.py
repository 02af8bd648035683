"""A run as plain lines, one for each thing that happens."""

import textwrap
import time
from collections.abc import Callable, Sequence

import click

from gitralph.errors import ExitCode
from gitralph.runner.events import (
    Activity,
    Began,
    Ending,
    Event,
    Landed,
    Notice,
    Opened,
    StepOutcome,
    Waiting,
)
from gitralph.session.messages import label, outcome
from gitralph.session.records import Record
from gitralph.text import count, dollars, duration, one_line, printable
from gitralph.views.style import coloured_diff, suggestions, tint


class Plain:
    """`verbose` adds what the agent says and does."""

    def __init__(self, *, verbose: bool = False, write: Callable[[str], None] = click.echo) -> None:
        self._verbose, self._write = verbose, write

    def __call__(self, event: Event) -> None:
        if (text := self.text(event)) is not None:
            self._write(text)

    def text(self, event: Event) -> str | None:
        match event:
            case Opened():
                return banner(event)
            case Began(number=number, task=task, step=step, title=title, attempt=attempt):
                again = f" (attempt {attempt})" if attempt > 1 else ""
                what = f"task {task}: {one_line(title, 100)}" if task else step
                return f"[{number}] {printable(what)}{again}"
            case Activity(number=0, text=text):
                return f"Running the {text}"
            case Activity(number=number, what=what, text=text) if self._verbose and what != "queued":
                lead = {"text": "", "tool": "> ", "gate": "gate: "}[what]
                return textwrap.indent(lead + printable(text), f"[{number}]   ")
            case Waiting(number=number, until=until, why=why):
                clock = time.strftime("%H:%M:%S", time.localtime(until))
                return f"[{number}] waiting {duration(max(0, until - time.time()))}, until {clock}: {one_line(why)}"
            case Landed(record=record, done=done, total=total):
                return landed(record, f"{done}/{total}" if total else "")
            case Notice(text=text):
                return printable(text)
            case Ending():
                return ending(event)
        return None


def banner(event: Opened) -> str:
    facts = (f"  {name:<8} {one_line(value, 400)}" for name, value in event.facts)
    return "\n".join([click.style(f"Session {event.session}", bold=True), *facts, ""])


def landed(record: Record, tally: str) -> str:
    facts = [
        duration(record.seconds),
        dollars(record.spend.cost_usd) if record.spend.cost_usd is not None else "",
    ]
    facts += [f"{tally} done"] if tally and record.task else []
    result = tint(outcome(record), record.grade)
    line = f"[{record.number}] {printable(label(record))} {result} ({', '.join(filter(None, facts))})"
    return "\n".join([line, *(f"    {note}" for note in notes(record))])


def notes(record: Record) -> list[str]:
    """What a person should know of an iteration beyond its result."""
    lines = [*filter(str.strip, record.objection.splitlines())]
    lines = lines[: 2 if lines and lines[0].endswith(":") else 1] + record.notices
    lines += [str(flag) for flag in record.flags if record.accepted]
    return [one_line(line, 200) for line in lines[:8]]


def ending(event: Ending) -> str:
    colour = {ExitCode.FINISHED: "green", ExitCode.NEEDS_PERSON: "yellow"}.get(event.code, "red")
    parts = [
        steps_table(event.steps),
        "\n".join(
            [
                click.style(printable(event.headline), fg=colour, bold=True),
                *map(printable, filter(None, event.details)),
            ]
        ),
        coloured_diff(event.diff),
        suggestions(event.suggestions),
    ]
    return "\n" + "\n\n".join(part for part in parts if part)


def steps_table(steps: Sequence[StepOutcome]) -> str:
    width = max((len(step.step) for step in steps), default=0)
    lines = []
    for step in steps:
        facts = (
            f"{count(step.iterations, 'iteration')}, {duration(step.seconds)}, cost {dollars(step.cost_usd)}"
        )
        lines.append(
            f"  {step.step:<{width}}  {step.outcome:<8}  {facts if step.iterations else ''}".rstrip()
        )
    return "\n".join(lines)

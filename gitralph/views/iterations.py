"""Iterations as a list, and one in full."""

import textwrap
from typing import Any

import click

from gitralph.gates import describe_owed
from gitralph.session import messages
from gitralph.session.messages import finding_line
from gitralph.session.records import Record
from gitralph.text import dollars, duration, one_line, printable
from gitralph.views.style import coloured_diff, tint
from gitralph.workflow.standing import Standing


def commit_of(standing: Standing, record: Record) -> str:
    return standing.history.commits.get(record.number, record.commit)


def as_json(standing: Standing, record: Record, on_branch: bool) -> dict[str, Any]:
    facts = record.model_dump(mode="json")
    return {
        "iteration": record.number,
        **facts,
        "commit": commit_of(standing, record),
        "on_branch": on_branch,
    }


def line(standing: Standing, record: Record, on_branch: bool) -> str:
    word = record.grade
    cost = "" if record.spend.cost_usd is None else dollars(record.spend.cost_usd)
    what = one_line(f"{messages.label(record)}: {record.title}".removesuffix(": "), 100)
    columns = [
        f"{record.number:>4}",
        click.style(commit_of(standing, record)[:7], fg="yellow"),
        tint(f"{word:<11}", record.grade),
        f"{duration(record.seconds):>7} {cost:>6}",
        what if on_branch else click.style(f"{what} (not on the branch)", dim=True),
    ]
    return " ".join(columns)


def trees_of(standing: Standing, record: Record) -> tuple[str, str] | None:
    """Before and after the iteration's change; for one that was not accepted, the files that it left."""
    repo = standing.repo
    kept = None if record.accepted else repo.refs.get(standing.session.address.attempt(record.number))
    oid = kept or commit_of(standing, record)
    if oid not in repo.objects:
        return None
    commit = repo.objects.commit(oid)
    return standing.repo.objects.tree_of(commit.parent), commit.tree


def patch(standing: Standing, record: Record) -> str:
    trees = trees_of(standing, record)
    return standing.repo.diff(*trees, options=("--stat", "--patch")) if trees else ""


def detail(standing: Standing, record: Record) -> str:
    title, *facts = printable(messages.note(record)).splitlines()
    transcript = standing.session.address.transcript(record.number)
    facts.append(f"Commit: {commit_of(standing, record)}")
    if transcript.exists():
        facts.append(f"Transcript: {transcript}")
    sections = {
        "Summary": record.summary,
        "Reason": record.reason,
        "Question": record.question,
        "Comment" if record.accepted else "Not accepted": record.feedback,
        "Flags": "\n".join(map(str, record.flags)),
        "Findings": "\n".join(map(finding_line, record.findings or [])),
        "Owed tests": "\n".join(map(describe_owed, record.owes)),
        "Learnings": "\n".join(record.learnings),
        "Artifacts": "\n".join(f"git ralph show {name}@{record.number}" for name in record.artifacts),
    }
    parts = ["\n".join([click.style(title, bold=True), *facts])]
    parts += [
        f"{name}:\n{textwrap.indent(printable(text).rstrip(), '  ')}"
        for name, text in sections.items()
        if text
    ]
    return "\n\n".join(filter(None, [*parts, coloured_diff(patch(standing, record))]))

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from gitralph.cli.shared import examples, json_option, name_option, print_json, standing_of
from gitralph.errors import RalphError
from gitralph.text import decoded, printable
from gitralph.views.style import page

if TYPE_CHECKING:
    from gitralph.workflow.standing import Standing


@click.command(
    epilog=examples(
        "show 3               iteration 3, with its diff",
        "show plan.md         an artifact as it is now",
        "show plan.md@4       as iteration 4 wrote it",
        "show 3 --transcript",
    )
)
@click.argument("what", required=False)
@click.argument("artifact", required=False)
@click.option("--transcript", is_flag=True, help="Print the iteration's prompt and the agent's full output.")
@name_option
@json_option
def command(
    what: str | None, artifact: str | None, transcript: bool, name: str | None, as_json: bool
) -> None:
    """Show one iteration (by default the last) or an artifact.

    WHAT is an iteration's number, an artifact's or a step's name, or NAME@N for an earlier version.
    """
    from gitralph.views import iterations

    standing = standing_of(name)
    if artifact or (what and not what.isdecimal()):
        wanted, _, version = (f"{artifact}@{what}" if artifact else what or "").partition("@")
        wanted, text = _artifact(standing, wanted, version)
        if as_json:
            versions = [record.number for record in standing.session.records() if wanted in record.artifacts]
            return print_json({"name": wanted, "versions": versions, "text": text})
        return page(printable(text).removesuffix("\n"))
    live = [record.number for record in standing.history.live]
    record = standing.session.record(int(what[:12]) if what else live[-1] if live else 0)
    if record is None:
        raise RalphError(f"There is no iteration {what or 'yet'}.", "`git ralph log --all` lists them.")
    if transcript:
        return _print_transcript(standing, record.number)
    if as_json:
        facts = iterations.as_json(standing, record, record.number in live)
        return print_json({**facts, "diff": iterations.patch(standing, record)})
    return page(iterations.detail(standing, record))


def _artifact(standing: Standing, name: str, version: str) -> tuple[str, str]:
    from gitralph.session.store import artifact_path
    from gitralph.workflow import artifacts

    name = artifacts.meant_by(standing, name)
    if version:
        data = standing.session.read(artifact_path(int(version), name)) if version.isdecimal() else None
        if data is None:
            numbers = [
                str(record.number) for record in standing.session.records() if name in record.artifacts
            ]
            raise RalphError(
                f"Iteration {version} wrote no {name}.", f"Its versions: {', '.join(numbers) or 'none'}."
            )
    elif artifacts.is_task_list(standing, name):
        data = standing.ticked_list()
    else:
        data = artifacts.require(standing, name)
    return name, decoded(data)


def _print_transcript(standing: Standing, number: int) -> None:
    file = standing.session.address.transcript(number)
    if not file.exists():
        raise RalphError(
            f"Iteration {number} has no transcript here.", "Transcripts stay on the machine that ran them."
        )
    with file.open(encoding="utf-8", errors="replace") as lines:
        sys.stdout.writelines(map(printable, lines))

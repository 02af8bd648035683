from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gitralph.cli.run_options import Mode, run_options, split
from gitralph.cli.shared import examples, find_session, here, name_option, print_json, project, standing_of
from gitralph.errors import ExitCode
from gitralph.session.address import current_name
from gitralph.text import printable

if TYPE_CHECKING:
    from gitralph.git import Repo
    from gitralph.specs.prototype.review import Prototype


@click.command(
    epilog=examples(
        'prototype "can SQLite take 500 writes a second?"',
        "prototype                          review the last one",
        "prototype --keep src/batch.py      put this much of it on the branch",
        "prototype --discard",
    )
)
@click.argument("question", required=False, default="")
@click.option("--keep", multiple=True, metavar="PATH", help="Approve this file or folder of its code.")
@click.option("--discard", is_flag=True, help="Keep the record, and none of its code.")
@click.option("--id", "wanted", metavar="ID", help="The prototype to review; by default the last.")
@name_option
@run_options
def command(
    question: str, keep: tuple[str, ...], discard: bool, wanted: str | None, name: str | None, **options: Any
) -> int:
    """Answer one design question with throwaway code, or review such an answer.

    The record goes to specs/NAME/prototypes/ on the session's branch. The code stays outside git, but for
    the paths that you keep. With no open session, the prototype gets one of its own.
    """
    flags, mode = split(options)
    question = question.strip()
    if keep and (discard or flags.get("quick")):
        raise click.UsageError("--keep goes with neither --discard nor --quick.")
    if question and (keep or discard or wanted):
        raise click.UsageError("Make the prototype first, and review it once you have seen it.")
    if question:
        return _make(question, name, flags, mode)
    if mode.dry_run:
        raise click.UsageError("--dry-run needs a QUESTION.")
    return _decide(name, wanted, keep, mode) if keep or discard else _present(name, wanted, mode)


def _make(question: str, name: str | None, flags: dict[str, Any], mode: Mode) -> int:
    from gitralph.cli.running import at_terminal, run
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.specs.prototype import making as prototypes
    from gitralph.specs.prototype.waiting import STEP

    chosen = name or current_name(here())
    if prototypes.needs_own_session(project(), chosen, question):
        return run(StartRequest(question, name=name, workflow=STEP, flags=flags), mode)
    code = run(
        StartRequest(name=chosen, flags=flags), mode, instead=partial(prototypes.between_steps, question)
    )
    if code == ExitCode.NEEDS_PERSON and at_terminal(mode) and standing_of(chosen).history.live[-1].accepted:
        return _present(chosen, None, mode)
    return code


def _present(name: str | None, wanted: str | None, mode: Mode) -> int:
    from gitralph.cli.running import at_terminal
    from gitralph.specs.prototype.review import unreviewed
    from gitralph.specs.prototype.waiting import DISCARD, KEEP
    from gitralph.views.style import page, suggestions

    standing = standing_of(name)
    found = unreviewed(standing, wanted)
    paths = [change.path for change in found.changes]
    if mode.as_json:
        print_json(
            {
                "id": found.id,
                "record": found.path,
                "text": found.text,
                "code": str(found.folder),
                "paths": paths,
            }
        )
        return ExitCode.FINISHED
    listed = "".join(f"\n  {path}" for path in paths) or " none"
    page(printable(f"\n{found.text}\nPaths that it changed in {found.folder}:{listed}\n"))
    if not at_terminal(mode):
        click.echo(suggestions([KEEP, DISCARD]))
        return ExitCode.FINISHED
    keep = _ask_path_by_path(standing.repo, found)
    return ExitCode.NEEDS_PERSON if keep is None else _decide(name, found.id, tuple(keep), mode)


def _ask_path_by_path(repo: Repo, found: Prototype) -> list[str] | None:
    """None if the user quits."""
    from gitralph.views.style import coloured_diff, page

    keep = []
    for change in found.changes:
        question = printable(f"Keep {change.path}? [y]es, [n]o, [d]iff, no to the [r]est, [q]uit")
        ask = partial(click.prompt, question, "n", type=click.Choice(list("yndrq")), show_choices=False)
        while (choice := ask()) == "d":
            page(coloured_diff(found.diff(repo, change)))
        if choice == "q":
            return None
        if choice == "r":
            break
        if choice == "y":
            keep.append(change.path)
    return keep


def _decide(name: str | None, wanted: str | None, keep: tuple[str, ...], mode: Mode) -> int:
    from gitralph.cli import consenting
    from gitralph.cli.running import run
    from gitralph.cli.shared import say_what_next
    from gitralph.runner.starting.choosing import StartRequest
    from gitralph.session.store import Session
    from gitralph.specs.prototype.review import review
    from gitralph.views.plain import Plain

    address = find_session(name)
    consenting.ask(Session(address), trust=mode.trust)
    record = review(address, wanted, keep, (lambda event: None) if mode.as_json else Plain())
    if not record.interim:  # its session was waiting for nothing else
        return run(StartRequest(name=address.name), replace(mode, detach=False))
    if mode.as_json:
        print_json({"name": address.name, "iteration": record.number, "outcome": record.title})
    else:
        say_what_next(address)
    return ExitCode.FINISHED

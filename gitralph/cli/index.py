from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitralph.cli.run_options import run_options, split
from gitralph.cli.shared import examples, here, print_json, project
from gitralph.errors import ExitCode, RalphError
from gitralph.session.address import Address, current_name

if TYPE_CHECKING:
    from gitralph.git import Repo


@click.command(
    epilog=examples(
        "index --dry-run                  see what it would spend",
        "index --path src/api --type controllers,services",
        "index --exclude '*.generated.ts'",
        "index --url 'https://example.com/api the payment API' --mcp linear",
    )
)
@click.option(
    "--path", "paths", multiple=True, type=click.Path(path_type=Path), help="Only this folder or file."
)
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="TYPE",
    help="Only these: controllers, services, models, helpers, migrations, or other.",
)
@click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out the files or folders that match."
)
@click.option("--force", is_flag=True, help="Describe unchanged files again.")
@click.option("--changed", is_flag=True, help="Only files that changed since the index was last written.")
@click.option("--url", multiple=True, metavar="TEXT", help="Record a URL, with any words on what it is for.")
@click.option("--mcp", multiple=True, metavar="TEXT", help="Record an MCP server.")
@click.option("--skill", multiple=True, metavar="TEXT", help="Record a skill.")
@run_options
def command(
    paths: tuple[Path, ...],
    types: tuple[str, ...],
    exclude: tuple[str, ...],
    force: bool,
    changed: bool,
    **options: Any,
) -> int:
    """Write searchable notes on the committed code to specs/.index/, where research looks first.

    A file that has not changed costs nothing. At a terminal it asks before it spends, unless --quick.
    """
    from gitralph.cli.running import at_terminal, run
    from gitralph.specs.index import plan as index_plan
    from gitralph.specs.index.scan import Scope
    from gitralph.specs.index.writing import RESOURCE_KINDS, resource_line
    from gitralph.views import index as view

    resources = [
        resource_line(kind, text) for kind in RESOURCE_KINDS for text in options.pop(kind) if text.strip()
    ]
    flags, mode = split(options)
    repo = project()
    scope = Scope(
        paths=[_in_project(here(), path) for path in paths],
        types=[_type(word) for words in types for word in words.split(",")],
        exclude=list(exclude),
        force=force,
        changed=changed,
        resources=resources,
    )
    plan = index_plan.make(repo, scope, flags)
    ends_here = mode.dry_run or not plan.has_work
    if not mode.as_json:
        click.echo(view.render(plan, dry_run=mode.dry_run))
    elif ends_here:
        print_json(view.as_json(plan))
    if ends_here:
        return ExitCode.FINISHED
    if plan.calls and at_terminal(mode) and not plan.settings.quick:
        if not click.confirm("Go ahead?", default=True):
            return ExitCode.FINISHED
        if plan.is_first and not mode.detach:
            plan.scope.resources += _ask_resources()
    before = current_name(repo)
    code = run(plan.request(flags), mode)
    if before and code == ExitCode.FINISHED:  # commands go on meaning the work that the index is for
        Address(repo, before).make_current()
    return code


def _ask_resources() -> list[str]:
    from gitralph.specs.index.writing import RESOURCE_KINDS, resource_line

    lines = []
    for kind, label in RESOURCE_KINDS.items():
        question = f"{label} for research to use (none to go on)"
        while text := click.prompt(question, "", show_default=False).strip():
            lines.append(resource_line(kind, text))
    return lines


def _in_project(repo: Repo, path: Path) -> str:
    if not path.exists() or not path.resolve().is_relative_to(repo.root):
        raise RalphError(f"{path} is not in this checkout.", "Give --path one of its folders or files.")
    return path.resolve().relative_to(repo.root).as_posix()


def _type(word: str) -> str:
    from gitralph.specs.index.scan import TYPES

    word = word.strip().lower()
    if known := next((kind for kind in TYPES if kind in (word, f"{word}s")), None):
        return known
    raise click.BadParameter(f"{word!r} is not one of {', '.join(TYPES)}.", param_hint="--type")

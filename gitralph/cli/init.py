import os
import sys
from pathlib import Path

import click

from gitralph.cli.shared import examples, project
from gitralph.resources import TEMPLATES

_WORKFLOW = ".github/workflows/git-ralph.yml"
# By flag: where it goes, and what it is.
_STARTERS = {
    "agents": ("AGENTS.md", "test-first rules for agents"),
    "constitution": (".specify/memory/constitution.md", "the project's principles"),
    "prd": ("PRD.md", "a task list to fill in"),
}


@click.command(epilog=examples("init", "init --yes", "init --agents --hooks", "init --github-actions"))
@click.option("--agents/--no-agents", default=None, help="Write a test-first AGENTS.md.")
@click.option("--constitution/--no-constitution", default=None, help="Write a constitution for Spec-Kit.")
@click.option("--prd/--no-prd", default=None, help="Write a PRD.md to fill in.")
@click.option("--hooks/--no-hooks", default=None, help="Install the git hooks.")
@click.option("-y", "--yes", is_flag=True, help="Take all four.")
@click.option("--github-actions", is_flag=True, help="Write a workflow that runs sessions in CI.")
def command(yes: bool, github_actions: bool, **chosen: bool | None) -> None:
    """Write a commented settings file, and offer starter files and the hooks. Overwrites nothing.

    Without a terminal it asks nothing, and adds only what flags name. None of it is needed to start.
    """
    from gitralph import config, tasks
    from gitralph.cli.hooks import hooks_here
    from gitralph.views import settings_file

    root, on_offer = project().root, []

    def wanted(flag: str, what: str) -> bool:
        if (answer := chosen[flag]) is not None or yes:
            return answer is not False
        if sys.stdin.isatty() and sys.stdout.isatty():
            return click.confirm(f"Add {what}?", default=True)
        on_offer.append(f"  {f'--{flag}':<16}{what}")
        return False

    _write(root, config.project_file(root), settings_file.text())
    for flag, (name, what) in _STARTERS.items():
        path = (tasks.find_default(root) if flag == "prd" else None) or root / name
        if os.path.lexists(path) or wanted(flag, f"{name}, {what}"):
            _write(root, path, _starter(name))
    if github_actions and _write(root, root / _WORKFLOW, _starter(_WORKFLOW)):
        click.echo(
            "  Set the repository variable GIT_RALPH_SOURCE and your agent's secret; its header says how."
        )
    hooks = hooks_here()
    if not all(hooks.active().values()) and wanted("hooks", "the git hooks, beside your own"):
        hooks.install()
        click.echo("Installed the hooks.")
    if on_offer:
        click.echo("\n".join(["Run it again with a flag, or --yes for all, to add:", *on_offer]))
    click.echo("Next: commit what agents should see, list your tasks in PRD.md, and run `git ralph start`.")


def _starter(name: str) -> str:
    return (TEMPLATES / "starters" / Path(name).name).read_text(encoding="utf-8")


def _write(root: Path, path: Path, text: str) -> bool:
    if os.path.lexists(path):
        click.echo(f"Kept {path.relative_to(root)}: it exists.")
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    click.echo(f"Wrote {path.relative_to(root)}.")
    return True

import click

from gitralph.cli.shared import examples, json_option, print_json, project
from gitralph.git.hooks import OURS, Hooks
from gitralph.session.address import NOTES_REF


def hooks_here() -> Hooks:
    return Hooks(project(), NOTES_REF)


@click.group(epilog=examples("hooks install", "hooks status", "hooks uninstall"))
def command() -> None:
    """Install or remove the git hooks. The loop also works without them.

    They offer a task's trailer when you commit on a session's branch, wake the runner if `drive` is set,
    push a session's state with its branch, and close a session when you pull its squash.
    """


@command.command(epilog=examples("hooks install"))
def install() -> None:
    """Add the hooks beside any that you have, and have `git log` show the notes."""
    hooks_here().install()
    click.echo("Installed the hooks; your own still run, first. `git ralph hooks uninstall` undoes this.")


@command.command(epilog=examples("hooks uninstall"))
def uninstall() -> None:
    """Put hooks and settings back as they were."""
    click.echo("Removed the hooks." if hooks_here().uninstall() else "The hooks are not installed.")


@command.command(epilog=examples("hooks status", "hooks status --json"))
@json_option
def status(as_json: bool) -> None:
    """Show which of the hooks git would run."""
    hooks = hooks_here()
    active, stale = hooks.active(), hooks.is_stale()
    if as_json:
        print_json({"installed": all(active.values()), "stale": stale, "hooks": active})
        return
    for name, runs in active.items():
        first = hooks.called_first(name) if runs else None
        state = "installed" if runs else "not installed"
        click.echo(f"{name:<20}{state}, after {first}" if first else f"{name:<20}{state}")
    if stale:
        click.echo("core.hooksPath has changed since the install. Run `git ralph hooks install`.")
    elif not all(active.values()):
        click.echo("Run `git ralph hooks install`.")


@command.command(hidden=True)
@click.argument("hook", type=click.Choice([*OURS, "drive"]))
@click.argument("arguments", nargs=-1)
def run(hook: str, arguments: tuple[str, ...]) -> int:
    """What the hook scripts call."""
    from gitralph.cli import hooked

    return hooked.HANDLERS[hook](*arguments) or 0

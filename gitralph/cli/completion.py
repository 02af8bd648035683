from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitralph.cli import COMMANDS, SUMMARIES, ralph
from gitralph.cli.shared import examples
from gitralph.files import write_file
from gitralph.resources import TEMPLATES
from gitralph.text import one_line

if TYPE_CHECKING:
    from gitralph.views.manual import Manual

# Each script's name, and where it is loaded from: the variable, its default, and the folder below that.
_SCRIPTS = {
    "bash": ("git-ralph", "XDG_DATA_HOME", "~/.local/share", "bash-completion/completions"),
    "zsh": ("_git-ralph", "XDG_DATA_HOME", "~/.local/share", "zsh/site-functions"),
    "fish": ("git-ralph.fish", "XDG_CONFIG_HOME", "~/.config", "fish/conf.d"),
}
# man looks beside each folder on PATH, and ~/.local/bin is where uv and pipx put programs.
_MAN_PAGE = "~/.local/share/man/man1/git-ralph.1"


@click.command(
    epilog=examples(
        "completion --install        for your shell, with the man page",
        "completion fish --install",
        "completion man | man -l -",
    )
)
@click.argument("what", type=click.Choice([*_SCRIPTS, "man"]), required=False)
@click.option("--install", is_flag=True, help="Put it, and the man page, where they are found.")
@click.option("--word", "words", multiple=True, hidden=True, help="The scripts pass what was typed.")
def command(what: str | None, install: bool, words: tuple[str, ...]) -> None:
    """Print or install shell completion and the man page.

    Commands, options, sessions and tasks complete after both `git ralph` and `git-ralph`. By default it is
    for the shell in $SHELL. Git opens the man page for `git ralph --help`; pip and pipx install that page,
    and `uv tool` does not.
    """
    if words:
        return click.echo("\n".join(_candidates(list(words[:-1]), words[-1])))
    what = what or Path(os.environ.get("SHELL", "")).name
    if what not in (*_SCRIPTS, "man"):
        raise click.UsageError("Name your shell: bash, zsh or fish.")
    if not install:
        return click.echo(manual().roff() if what == "man" else _script(what), nl=False)
    _put(Path(_MAN_PAGE).expanduser(), manual().roff())
    if what != "man":
        _install_script(what)
    return None


def manual() -> Manual:
    from gitralph.cli.run_options import run_options
    from gitralph.views.manual import Manual

    return Manual(ralph, COMMANDS, click.command("shared")(run_options(lambda: None)))


def _script(shell: str) -> str:
    return (TEMPLATES / "completion" / _SCRIPTS[shell][0]).read_text(encoding="utf-8")


def _put(file: Path, text: str) -> None:
    file.unlink(missing_ok=True)  # pipx leaves a link into its environment there
    write_file(file, text.encode())
    click.echo(f"Wrote {file}")


def _install_script(shell: str) -> None:
    name, variable, default, below = _SCRIPTS[shell]
    file = Path(os.environ.get(variable) or default).expanduser() / below / name
    _put(file, _script(shell))
    advice = {
        "bash": f"Without the bash-completion package, add this to ~/.bashrc:\n  . {shlex.quote(str(file))}",
        "zsh": f"Add this to ~/.zshrc, before compinit:\n  fpath+=({shlex.quote(str(file.parent))})",
    }
    click.echo(f"It takes effect in a new shell. {advice.get(shell, '')}".strip())


def _candidates(before: list[str], word: str) -> list[str]:
    """Lines of "value<TAB>description", or the one line ":files"."""
    from click.shell_completion import ShellComplete

    if not before and not word.startswith("-"):  # click would import every command to describe it
        return [f"{name}\t{summary}" for name, summary in SUMMARIES.items() if name.startswith(word)]
    if before and before[0] not in SUMMARIES:
        return []
    items = ShellComplete(ralph, {}, "git ralph", "").get_completions(before, word)
    if any(item.type != "plain" for item in items):
        return [":files"]
    return [f"{one_line(item.value)}\t{one_line(item.help or '')}" for item in items]

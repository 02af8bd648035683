"""The command line. A command is the module of its name, loaded only when it is run."""

import gc
import importlib
import os
import sys

import click

from gitralph import __version__
from gitralph.errors import ExitCode, Interrupted, RalphError

# Listed here so that `git ralph -h` imports none of them.
COMMANDS = {
    "Run": {
        "start": "Start a session, or resume it",
        "stop": "End the run after this iteration, or at once",
        "audit": "Audit the code and fix what is found, until clean",
        "triage": "Split a large goal into an epic of specs",
        "prototype": "Answer a design question with throwaway code",
        "refactor": "Revise a spec from what was learned",
        "index": "Write searchable notes on the code",
    },
    "Look": {
        "status": "Show where the session stands",
        "tasks": "Show a task file as it is read",
        "log": "List the iterations",
        "show": "Show one iteration or artifact",
        "list": "List the sessions",
        "watch": "Follow a run from another terminal",
        "report": "Write the session as one HTML page",
    },
    "Steer": {
        "say": "Send a message or an answer to the next turn",
        "approve": "Approve a document, or send it back",
        "add": "Add a task",
        "edit": "Edit the task list or an artifact",
        "skip": "Pass over a task",
        "reopen": "Have a task done again",
        "revert": "Go back, or forward again, to an iteration",
    },
    "Deliver": {
        "merge": "Squash the session into its base",
        "pr": "Open or update a pull request, or work its review",
        "push": "Send the session to a remote",
        "fetch": "Get sessions from a remote",
    },
    "Manage": {
        "switch": "Make another session the current one",
        "path": "Print the folder of the session's worktree",
        "cancel": "Close a session without merging it",
        "clean": "Remove what closed sessions left behind",
    },
    "Set up": {
        "demo": "Watch a scripted run in a scratch repository",
        "init": "Write a settings file and starter files",
        "config": "Show or change settings",
        "hooks": "Install or remove the git hooks",
        "doctor": "Check git, engines, sandbox, gates and session",
        "completion": "Print or install shell completion and the man page",
    },
}
RESUMING = ("resume", "continue", "run")
SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in SUMMARIES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = ["start"] if args[0] in RESUMING else get_close_matches(args[0], SUMMARIES, n=1)
            hint = f"Did you mean `git ralph {close[0]}`?" if close else "`git ralph -h` lists the commands."
            raise RalphError(f"There is no command {args[0]!r}.", hint)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in group.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  git ralph demo                      see it work, with no account
  git ralph start                     work through PRD.md
  git ralph start "add OAuth2 login"  plan a goal, then build it""",
)
@click.version_option(__version__, prog_name="git ralph", message="%(prog)s %(version)s")
def ralph() -> None:
    """Work through a task list with a coding agent, checking every step and keeping it all in git."""


def _fail(error: RalphError) -> int:
    from gitralph.text import printable

    click.echo(click.style("error: ", fg="red") + printable(error.message), err=True)
    if error.hint:
        click.echo(printable(error.hint), err=True)
    return error.code


def _run() -> int:
    try:
        return int(
            ralph.main(prog_name="git ralph", complete_var="_GIT_RALPH_COMPLETE", standalone_mode=False) or 0
        )
    except click.ClickException as error:
        if isinstance(error, click.UsageError) and error.ctx:
            error.ctx.help_option_names = ["-h"]  # git takes `git ralph --help` for a man page look-up
        error.show()
        return ExitCode.CANNOT_RUN
    except RalphError as error:
        return _fail(error)
    except (click.Abort, Interrupted):
        return ExitCode.INTERRUPTED
    except OSError as error:
        return _fail(RalphError(str(error), "Fix that and run the command again; no finished work is lost."))


def main() -> None:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        ralph.context_settings["color"] = False
    # Loading modules makes many objects and no garbage; looking for some is a tenth of a short command.
    gc.set_threshold(200_000)
    code = _run()
    gc.freeze()
    sys.exit(code)

import click

from gitralph.cli.shared import complete_tasks, examples, ledger_of, name_option, say_what_next


@click.command(epilog=examples('say "use the existing http client"', 'say --task 4 "Postgres, not SQLite"'))
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--task", shell_complete=complete_tasks, metavar="TASK", help="The task whose question this answers."
)
@name_option
def command(text: tuple[str, ...], task: str | None, name: str | None) -> None:
    """Send a message to the next turn. If an agent has asked a question, this answers it."""
    from gitralph.runner import steering

    if not (message := " ".join(text).strip()):
        raise click.UsageError("The message is empty.")
    ledger = ledger_of(name)
    answered = steering.say(ledger, message, ledger.standing.task(task).id if task else None)
    click.echo("Answered the open question. " if answered else "The next turn gets your message. ", nl=False)
    say_what_next(ledger.standing.session.address)

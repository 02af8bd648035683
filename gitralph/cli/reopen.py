import click

from gitralph.cli.shared import complete_tasks, examples, ledger_of, name_option, say_what_next
from gitralph.text import one_line


@click.command(epilog=examples("reopen 3", 'reopen "login form"'))
@click.argument("task", shell_complete=complete_tasks)
@name_option
def command(task: str, name: str | None) -> None:
    """Have a task done again, or take back a skip. Its earlier work stays on the branch.

    TASK is its id, or words that only its title has.
    """
    from gitralph.runner import steering

    ledger = ledger_of(name)
    steering.reopen(ledger, found := ledger.standing.task(task))
    click.echo(one_line(f"Reopened task {found.id}: {found.title}"))
    say_what_next(ledger.standing.session.address)

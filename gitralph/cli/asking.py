"""Approvals and questions, put to a person at the terminal."""

import click

from gitralph.cli.editing import edit_document
from gitralph.cli.shared import ledger_of
from gitralph.errors import RalphError
from gitralph.runner import steering
from gitralph.runner.events import Ending
from gitralph.runner.ledger import Ledger
from gitralph.session.address import Address
from gitralph.text import decoded, one_line, printable
from gitralph.views.style import page
from gitralph.workflow import artifacts
from gitralph.workflow.position import Approval


def ask(address: Address, ending: Ending) -> bool:
    """Returns whether the run can go on."""
    ledger = ledger_of(address.name)
    click.echo()
    try:
        return _approve(ledger) if ending.wants == "approval" else _answer(ledger)
    except click.Abort:
        click.echo()
        return False


def _answer(ledger: Ledger) -> bool:
    standing, answered = ledger.standing, False
    for subject in standing.progress.asking:
        question = one_line(standing.progress.setbacks[subject][-1].question, 400)
        if answer := click.prompt(f"{question}\nYour answer (none to leave)", "", show_default=False).strip():
            steering.say(ledger, answer, subject)
            answered = True
    return answered


def _approve(ledger: Ledger) -> bool:
    standing = ledger.standing
    while isinstance(action := standing.action, Approval):
        names = list(action.step.outputs)
        menu = {"a": "[a]pprove", "r": "[r]ead", "e": "[e]dit", "s": "[s]end back", "q": "[q]uit"}
        if not names:
            del menu["r"], menu["e"]
        choice = click.prompt(", ".join(menu.values()), type=click.Choice(list(menu)), show_choices=False)
        try:
            if choice == "q":
                return False
            if choice in ("a", "s"):
                steering.answer_approval(
                    ledger, click.prompt("What should change") if choice == "s" else None
                )
                break
            for name in names:
                if choice == "e":
                    edit_document(ledger, name)
                else:
                    page(printable(decoded(artifacts.read(standing, name))))
        except RalphError as error:
            click.echo(printable(f"{error.message} {error.hint}"))
    return True

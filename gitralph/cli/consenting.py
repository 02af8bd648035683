"""Asking for consent to what a fetched session would run."""

import sys

import click

from gitralph.session.records import State
from gitralph.session.store import Session
from gitralph.workflow import consent


def ask(session: Session, state: State | None = None, *, trust: bool) -> bool:
    """Show what needs consent and take the user's word, if there is one. Returns whether all has it."""
    lines = consent.pending(session, state)
    if not lines or not (trust or (sys.stdin.isatty() and sys.stderr.isatty())):
        return not lines
    click.echo(consent.listing(session.name, lines), err=True)
    if agreed := trust or click.confirm("Allow them?", err=True):
        consent.grant(session, lines)
    return agreed

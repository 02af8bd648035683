"""Cost and time that all the runs of one command share. No session pins its share."""

import time
from collections.abc import Mapping
from dataclasses import replace

from gitralph.errors import ExitCode
from gitralph.runner import endings
from gitralph.runner.context import Aide
from gitralph.runner.events import Emit, Ending
from gitralph.runner.starting import start as runner
from gitralph.runner.starting.opening import Opening
from gitralph.session.address import Address
from gitralph.session.store import Session
from gitralph.specs.launching import WHOLE_EPIC
from gitralph.text import dollars, duration


class Allowance:
    """With no limits, each run has those of its session alone."""

    def __init__(self, cost: float | None = None, seconds: float | None = None) -> None:
        self._cost = cost
        self._seconds = seconds
        self._began = time.monotonic()
        self._spent = 0.0
        self._last_spec: Address | None = None

    @classmethod
    def for_command(cls, first: Opening) -> "Allowance":
        """The limits of an epic's first spec bound all that follow it."""
        return cls(first.settings.max_cost, first.settings.max_time) if _leads_on(first) else cls()

    @property
    def seconds_left(self) -> float:
        return self._seconds - (time.monotonic() - self._began) if self._seconds else float("inf")

    def start(self, opening: Opening, emit: Emit, aides: Mapping[str, Aide]) -> Ending:
        """One run, within what is left."""
        address = opening.address
        if limit := self._reached():
            if self._last_spec and opening.is_new:  # a bare start goes on from there, with its flags
                self._last_spec.make_current()
            return replace(endings.limited(limit), details=[f"Session {address.name} was next."])
        if _leads_on(opening):
            self._last_spec = address
        before = _cost_of(address)
        ending = runner.start(self._narrowed(opening, before), emit, aides)
        total = _cost_of(address)
        self._spent = round(self._spent + total - before, 9)
        own_cap = opening.settings.max_cost
        needs_more = own_cap and total >= own_cap  # the run has said how to raise it
        if ending.code != ExitCode.WORK_REMAINS or needs_more or not (limit := self._reached()):
            return ending
        shared = f"This command has used up {limit}. The next has all of it again."
        advice = [one for one in ending.suggestions if not one.command.startswith(endings.GO_ON.command)]
        return replace(ending, details=[*ending.details, shared], suggestions=[*advice, endings.GO_ON])

    def _reached(self) -> str | None:
        if self._cost and self._spent >= self._cost:
            return f"the cost limit of {dollars(self._cost)}"
        if self._seconds and self.seconds_left <= 0:
            return f"the time limit of {duration(self._seconds)}"
        return None

    def _narrowed(self, opening: Opening, spent_before: float) -> Opening:
        settings = opening.settings
        left = {}
        if self._cost:  # a session's limit counts what its earlier runs spent
            left["max_cost"] = min(spent_before + self._cost - self._spent, settings.max_cost or float("inf"))
        if self._seconds:
            left["max_time"] = min(self.seconds_left, settings.max_time or float("inf"))
        return replace(opening, settings=settings.model_copy(update=left))


def _leads_on(opening: Opening) -> bool:
    return bool(opening.state.options.variables.get(WHOLE_EPIC))


def _cost_of(address: Address) -> float:
    return (Session(address).state.spend.cost_usd or 0) if address.exists() else 0

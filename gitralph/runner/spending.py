"""What is left to spend, and what an iteration has cost so far."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gitralph.config import Settings
from gitralph.files import replace_file
from gitralph.session.address import Address
from gitralph.session.records import Spend, State


def left(settings: Settings, state: State, unrecorded: float = 0) -> float | None:
    """Dollars, or None where there is no limit."""
    cap = settings.max_cost
    return round(cap - (state.spend.cost_usd or 0) - unrecorded, 6) if cap else None


def _file(address: Address, number: int) -> Path:
    return address.transcript(number).with_suffix(".spend")


def note(address: Address, number: int, spend: Spend) -> None:
    """Kept outside git, so that a crash before the iteration's record loses no spend."""
    if spend.cost_usd or spend.output_tokens:
        with suppress(OSError):  # a full disk costs the note, not the work
            replace_file(_file(address, number), spend.model_dump_json().encode())


def recall(address: Address, number: int) -> Spend:
    try:
        return Spend.model_validate_json(_file(address, number).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Spend()

"""Tokens: words, single marks of punctuation, and strings, which are always in double quotes."""

import re
from collections.abc import Iterable

Tokens = tuple[str, ...]


def without_layout(tokens: Iterable[str]) -> Tokens:
    """Without the semicolons and trailing commas that a formatter adds or removes."""
    kept: list[str] = []
    for token in tokens:
        if token in (")", "]", "}") and kept[-1:] == [","]:
            kept.pop()
        if token != ";":
            kept.append(token)
    return tuple(kept)


def is_string(token: str) -> bool:
    return token.startswith('"')


def names(tokens: Iterable[str]) -> set[str]:
    return {token for token in tokens if token.isidentifier()}


def insertions(old: Tokens, new: Tokens) -> list[str] | None:
    """What was inserted into `old` to make `new`; None if anything was removed."""
    position, inserted = 0, []
    for token in new:
        if position < len(old) and token == old[position]:
            position += 1
        else:
            inserted.append(token)
    return inserted if position == len(old) else None


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))

"""Keeping text from users and agents short and inert."""

import re
from collections.abc import Iterator, Sequence
from itertools import count as count_from

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Drop whatever would steer a terminal or fail to encode; newlines and tabs stay."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def head(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "\n[… cut]"


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else "[cut …]\n" + text[-limit:]


def slug(text: str, limit: int = 40) -> str:
    words = "-".join(re.findall(r"[^\W_]+", text.lower()))
    return words if len(words) <= limit else words[: limit + 1].rsplit("-", 1)[0][:limit]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return " ".join(f"{n}{unit}" for n, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if n)


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.2f}"


def decoded(data: bytes | None) -> str:
    """A document to read or show, which is not written back."""
    return (data or b"").decode("utf-8-sig", errors="replace")


def without_comments(markdown: str) -> str:
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", markdown)


def fenced(text: str, language: str = "") -> str:
    """A code fence that nothing in `text` can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"


def at_most(limit: int, items: Sequence[str], rest: str = "and {} more") -> list[str]:
    """The first items, then `rest` with the number of those that are left out."""
    return [*items[:limit], rest.format(len(items) - limit)] if len(items) > limit else list(items)


def numbered(stem: str) -> Iterator[str]:
    """Names to try until one is free: `stem`, `stem-2`, `stem-3`..."""
    yield stem
    yield from (f"{stem}-{number}" for number in count_from(2))

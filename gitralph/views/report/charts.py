"""Geometry for the timeline and the charts. Positions are percentages of the session's working time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitralph.session.records import Record, Spend
from gitralph.text import duration


class Span(NamedTuple):
    """The agent works from `start` to `handed_in`; the rest is set-up, checks and waiting for them."""

    record: Record
    start: float
    handed_in: float
    end: float


@dataclass(frozen=True)
class Timeline:
    seconds: float
    spans: list[Span]
    resumes: list[float]  # where the session had stood still for a while

    @property
    def lanes(self) -> dict[int, list[Span]]:
        lanes: dict[int, list[Span]] = {}
        for span in self.spans:
            lanes.setdefault(span.record.worker, []).append(span)
        return dict(sorted(lanes.items()))

    @property
    def ticks(self) -> list[str]:
        quarters = (self.seconds * quarter / 4 for quarter in range(1, 5))
        return ["0", *(duration(60 * round(at / 60) if self.seconds > 1800 else at) for at in quarters)]


class Curve(NamedTuple):
    name: str
    total: float
    path: str


_BREAK_SECONDS = 60


def timeline(records: Sequence[Record]) -> Timeline:
    """Time in which nothing ran is left out, so that a night's pause does not flatten the rest."""
    spans, resumes = [], []
    idle = reached = min((record.started for record in records), default=0)
    for record in sorted(records, key=lambda record: record.started):
        gap = max(0, record.started - reached)
        idle += gap
        start = record.started - idle
        if gap > _BREAK_SECONDS:
            resumes.append(start)
        # A killed runner's iteration is recorded by the next start, however much later that is.
        seconds = 0 if record.result == "interrupted" and not record.spend.turns else record.seconds
        spans.append((record, start, start + min(record.spend.seconds or seconds, seconds), start + seconds))
        reached = max(reached, record.started + seconds)
    total = reached - idle

    def percent(seconds: float) -> float:
        return round(100 * seconds / total, 3) if total > 0 else 0

    placed = [Span(record, *map(percent, times)) for record, *times in spans]
    return Timeline(total, placed, list(map(percent, resumes)))


def curves(line: Timeline, **figures: Callable[[Spend], float | None]) -> list[Curve]:
    """A running total for each figure that was ever reported, all to one scale, in a box of 100 by 100."""
    spans = sorted(line.spans, key=lambda span: span.end)
    steps = {
        name: [(span.end, value) for span in spans if (value := figure(span.record.spend)) is not None]
        for name, figure in figures.items()
    }
    top = max(sum(value for _, value in points) for points in steps.values()) or 1
    found = []
    for name, points in steps.items():
        total, path = 0.0, ["M0 100"]
        for position, value in points:
            total += value
            path.append(f"H{position}V{100 - 100 * total / top:.2f}")
        if points:
            found.append(Curve(name, total, "".join(path) + "H100"))
    return found

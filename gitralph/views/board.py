"""What a run is doing now, gathered from its events. Each event costs a few assignments."""

import time
from dataclasses import dataclass, field

from gitralph.runner.events import Activity, Began, Ending, Event, Landed, Opened, Spent, Waiting


@dataclass
class Row:
    """An iteration under way."""

    began: Began
    doing: Activity | None = None
    waiting: Waiting | None = None
    cost_usd: float | None = None

    @property
    def checking(self) -> bool:
        return self.doing is not None and self.doing.what in ("gate", "queued")


@dataclass
class Board:
    active: bool = False
    since: float = field(default_factory=time.time)
    done: int = 0
    total: int = 0
    recorded_usd: float | None = None
    own_work: str = ""  # the first or the final gates
    rows: dict[int, Row] = field(default_factory=dict)

    @property
    def cost_usd(self) -> float | None:
        costs = [self.recorded_usd, *(row.cost_usd for row in self.rows.values())]
        known = [cost for cost in costs if cost is not None]
        return sum(known) if known else None

    def take(self, event: Event) -> None:
        self.active = not isinstance(event, Ending)
        match event:
            case Opened():
                self.since, self.rows, self.own_work = event.time, {}, ""
                self.done, self.total, self.recorded_usd = event.done, event.total, event.spend.cost_usd
            case Began():
                self.rows[event.number], self.own_work = Row(event), ""
            case Landed():
                self.rows.pop(event.record.number, None)
                self.done, self.total, self.recorded_usd = event.done, event.total, event.spend.cost_usd
            case Activity(number=0):
                self.own_work = event.text
            case Activity() if (row := self.rows.get(event.number)) and not event.text.isspace():
                row.doing, row.waiting = event, None
            case Waiting() if row := self.rows.get(event.number):
                row.waiting = event
            case Spent() if row := self.rows.get(event.number):
                row.cost_usd = max(row.cost_usd or 0, event.cost_usd)  # a referee's turn counts from 0

"""Which agents the provider has turned away, and until when. All workers share this."""

import threading
import time
from collections.abc import Callable, Sequence

from gitralph.engines.events import AgentEvent, Limit, Waiting
from gitralph.engines.roster import Agent
from gitralph.errors import Interrupted

BACK_OFF_SECONDS: tuple[float, ...] = (2, 10, 30, 60, 120, 300, 600, 900, 900, 900)
_UNSTATED_RESET_SECONDS = 1800
_LONGEST_SECONDS = 32 * 86400
_WORTH_WAITING_SECONDS = 45  # for a better agent, rather than falling back
_CLOCK_CHECK_SECONDS = 30  # timers stand still while a laptop sleeps
_NAMES = {"rate": "rate limit", "usage": "usage limit", "outage": "outage"}


class Holds:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holds: dict[tuple[str, str | None], tuple[Waiting, Limit]] = {}

    def place(self, agent: Agent, limit: Limit, earlier: int) -> None:
        """`earlier` counts the times that this turn was turned away before."""
        now = time.time()
        wait = BACK_OFF_SECONDS[min(earlier, len(BACK_OFF_SECONDS) - 1)]
        if limit.until is not None:
            wait = min(max(wait, limit.until - now), _LONGEST_SECONDS)
        elif limit.kind == "usage":
            wait = _UNSTATED_RESET_SECONDS
        hold = Waiting(now + wait, f"{_NAMES[limit.kind]} on {agent}: {limit.message}")
        with self._lock:
            key = agent.engine.name, agent.model
            if key not in self._holds or self._holds[key][0].until < hold.until:
                self._holds[key] = hold, limit

    def next_free(
        self, agents: Sequence[Agent], cancel: threading.Event, emit: Callable[[AgentEvent], None]
    ) -> Agent:
        """The best agent that may be tried, once there is one."""
        announced = None
        while not cancel.is_set():
            agent, hold = self._best(agents)
            if hold is None:
                return agent
            if hold != announced:
                emit(announced := hold)
            cancel.wait(min(hold.until - time.time(), _CLOCK_CHECK_SECONDS))
        raise Interrupted

    def _best(self, agents: Sequence[Agent]) -> tuple[Agent, Waiting | None]:
        now, held = time.time(), []
        with self._lock:
            for agent in agents:
                found = self._holds.get((agent.engine.name, agent.model))
                if not found or found[0].until <= now:
                    return agent, None
                hold, limit = found
                if limit.kind != "usage" and hold.until - now <= _WORTH_WAITING_SECONDS:
                    return agent, hold
                held.append((agent, hold))
        return min(held, key=lambda pair: pair[1].until)

"""One agent process, and the spend of the turn that it belongs to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from gitralph import process, text
from gitralph.config import Price, Settings
from gitralph.engines.confine import sandbox_for
from gitralph.engines.engine import Call
from gitralph.engines.events import AgentEvent, Cost, Limit, Tokens
from gitralph.engines.roster import Agent
from gitralph.engines.stream import Failure, Stream
from gitralph.engines.turn import Request, Turn


@dataclass(frozen=True)
class Bill:
    tokens: Tokens | None = None
    usd: float | None = None

    def plus(self, stream: Stream, price: Price | None) -> "Bill":
        tokens, usd = stream.tokens, stream.cost
        if usd is None and tokens and price:
            usd = price.of(input=tokens.input, output=tokens.output, cached=tokens.cached)
        if tokens and self.tokens:
            tokens += self.tokens
        if usd is None and stream.tokens and not self.usd:
            return Bill(tokens, None)  # an earlier try that cost nothing says nothing about this one
        return Bill(tokens or self.tokens, self.usd if usd is None else usd + (self.usd or 0))


class Attempt:
    """`stream` and `spend` are up to date however `run` ends."""

    def __init__(
        self, agent: Agent, request: Request, spent: Bill, emit: Callable[[AgentEvent], None]
    ) -> None:
        self.agent, self.spend = agent, spent
        self.stream = agent.engine.stream(emit)
        self._request, self._before, self._emit = request, spent, emit

    def run(self, settings: Settings, supervision: process.Supervision) -> Failure | Turn | None:
        """Why it did not finish: a failure, or the turn as one of the user's limits ended it. Raises Interrupted."""
        agent, request, stream = self.agent, self._request, self.stream
        over_budget = Turn("over budget", "The turn used up its part of the cost limit.")
        if self._out_of_money():
            return over_budget
        launch = agent.engine.launch(self._call(settings))
        sandbox = None
        if agent.confinement == "bubblewrap":
            sandbox = sandbox_for(agent, request, supervision.sandbox, settings.agent_cmd or "")
        with launch.around:
            exit = process.run(
                [agent.executable, *launch.args],
                cwd=request.cwd,
                env={**request.env, **launch.env, "PWD": str(request.cwd)},
                supervision=replace(supervision, sandbox=sandbox),
                timeout=settings.timeout,
                stdin=launch.prompt.encode(errors="replace"),
                log=request.log,
                on_stdout=self._take,
                on_stderr=self._take_stderr,
                stop_signal=agent.engine.stop_signal,
            )
        if stream.finished:
            return None
        if exit.timed_out and not isinstance(stream.failure, Limit):
            late = f"The agent did not finish within {text.duration(settings.timeout)}."
            return Turn("timeout", late, "Split the task, or raise --timeout.")
        return over_budget if self._out_of_money() else stream.conclude(exit)

    def _call(self, settings: Settings) -> Call:
        agent, budget = self.agent, self._request.budget_usd
        writable: list[Path] = []
        if agent.confinement == "own":
            configured = [path for path in map(process.locate, settings.sandbox_writable) if path]
            writable = [*process.package_caches(), *configured]
        left = None if budget is None else budget - (self.spend.usd or 0)
        return Call(
            self._request, agent.model, agent.effort, agent.confinement, left, tuple(writable), agent.args
        )

    def _take(self, chunk: bytes) -> bool:
        self.stream.feed(chunk)
        previous, self.spend = self.spend, self._before.plus(self.stream, self.agent.price)
        if self.spend.tokens and self.spend.tokens != previous.tokens:
            self._emit(self.spend.tokens)
        if self.spend.usd and self.spend.usd != previous.usd:
            self._emit(Cost(self.spend.usd))
        return self._should_end()

    def _take_stderr(self, chunk: bytes) -> bool:
        self.stream.feed_stderr(chunk)
        return self._should_end()

    def _should_end(self) -> bool:
        return not self.stream.finished and (self.stream.hopeless or self._out_of_money())

    def _out_of_money(self) -> bool:
        budget = self._request.budget_usd
        return budget is not None and (self.spend.usd or 0) >= budget

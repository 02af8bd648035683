"""Getting one turn out of the configured agents, whatever their providers are up to."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from gitralph import text
from gitralph.config import ModelChoice, Settings
from gitralph.engines import holds
from gitralph.engines.attempt import Attempt, Bill
from gitralph.engines.events import AgentEvent, Error, Limit, Switched
from gitralph.engines.roster import Agent, Roster
from gitralph.engines.stream import Failure
from gitralph.engines.turn import Request, Turn
from gitralph.errors import Interrupted, RalphError
from gitralph.process import Supervision


class Agents:
    def __init__(self, settings: Settings, *, confined: bool, steps: Mapping[str, ModelChoice] = {}) -> None:
        """`confined` says that bubblewrap works, and `steps` holds the workflow's own choices.

        Raises RalphError for whatever can be refused without starting a process.
        """
        self._settings, self._confined = settings, confined and settings.sandbox
        self._roster = Roster(settings, confined, steps)
        self._holds = holds.Holds()

    def run(self, request: Request, supervision: Supervision, on_event: Callable[[AgentEvent], None]) -> Turn:
        """Thread-safe. Every ending is a Turn, so that its spend can be recorded."""
        started = time.monotonic()
        try:
            first = self._roster.for_step(request.step, request.choice)
        except RalphError as error:
            return Turn("unavailable", error.message, error.hint, fatal=True)
        attempt = Attempt(first, request, Bill(), on_event)
        limits: list[Limit] = []
        try:
            while True:
                agent = self._holds.next_free([first, *self._roster.fallbacks], supervision.cancel, on_event)
                if agent != attempt.agent:
                    on_event(Switched(str(agent)))
                attempt = Attempt(agent, request, attempt.spend, on_event)
                ending = attempt.run(self._settings, supervision)
                # A usage limit is sure to end; there is no telling with the others.
                retries = sum(limit.kind != "usage" for limit in limits)
                if not isinstance(ending, Limit) or retries >= len(holds.BACK_OFF_SECONDS):
                    break
                self._holds.place(agent, ending, earlier=len(limits))
                limits.append(ending)
            turn = _judge(ending, agent)
        except Interrupted:
            turn = Turn("interrupted", "The run was stopped.")
        tokens = attempt.spend.tokens
        return replace(
            turn,
            text=attempt.stream.text,
            engine=attempt.agent.engine.name,
            model=text.one_line(attempt.stream.model or attempt.agent.model or "") or None,
            input_tokens=tokens.input if tokens else None,
            cached_tokens=tokens.cached if tokens else None,
            output_tokens=tokens.output if tokens else None,
            cost_usd=attempt.spend.usd,
            seconds=time.monotonic() - started,
            denied=tuple(attempt.stream.denied),
        )

    def describe(self) -> str:
        roster = self._roster
        command = f"command `{text.one_line(self._settings.agent_cmd or '', 60)}`"
        parts = [str(roster.default) if roster.default.built_in else command]
        parts += [f"{step}: {agent}" for step, agent in roster.overrides.items()]
        if roster.fallbacks:
            parts.append("falls back to " + ", then ".join(map(str, roster.fallbacks)))
        return "; ".join(parts)

    def confinement(self) -> str:
        if self._confined:
            return "bubblewrap confines the agent and the gates"
        if not self._settings.sandbox:
            return "off (--no-sandbox): the agent and the gates are not confined"
        ways = [
            f"{agent.engine.name} uses its own sandbox"
            if agent.built_in
            else "the agent command is not confined"
            for agent in self._roster.everyone
        ]
        return f"no bubblewrap: {', '.join(dict.fromkeys(ways))}; the gates are not confined"

    def billing_warning(self) -> str | None:
        users = {
            key: agent.engine.name
            for agent in reversed(self._roster.everyone)
            for key in agent.engine.api_keys
            if os.environ.get(key)
        }
        if not users:
            return None
        return (
            f"{' and '.join(users)} {'is' if len(users) == 1 else 'are'} set: "
            f"{' and '.join(dict.fromkeys(users.values()))} can bill per token through the API "
            "instead of using a subscription."
        )


def _judge(ending: Failure | Turn | None, agent: Agent) -> Turn:
    match ending:
        case None:
            return Turn("finished")
        case Turn():
            return ending
        case Limit():
            hint = "Run `git ralph start` again later, or configure a `fallback`."
            return Turn("unavailable", f"{agent} is still unavailable: {ending.message}", hint)
        case Error(kind="other"):
            return Turn("failed", ending.message)
    detail = f"{agent}: {ending.message}" if agent.built_in else ending.message
    return Turn("unavailable", detail, _remedy(ending, agent), fatal=True)


def _remedy(error: Error, agent: Agent) -> str:
    name = agent.engine.name
    if not agent.built_in:
        return (
            "Check --agent-cmd. It runs in a copy of the committed files, so give a script's absolute path."
        )
    return {
        "login": agent.engine.login_hint,
        "credit": f"Add credit to the account that {name} uses, or choose another --engine.",
        "model": f"Pass a --model that {name} knows and that your account may use.",
        "setup": f"Check that `{name}` runs by itself, and check --model and `engines.{name}.args`. "
        + agent.engine.login_hint,
    }[error.kind]

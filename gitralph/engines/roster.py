"""Which engine, model and effort each step gets, and whether they can be used here."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gitralph.config import EngineName, EngineSettings, ModelChoice, Price, Settings
from gitralph.engines import claude, codex, command, gemini, opencode
from gitralph.engines.engine import Confinement, Engine
from gitralph.errors import RalphError

ENGINES: dict[EngineName, Engine] = {
    "claude": claude.ENGINE,
    "codex": codex.ENGINE,
    "opencode": opencode.ENGINE,
    "gemini": gemini.ENGINE,
}


class NoEngine(RalphError):
    """None was chosen, and none is installed."""


@dataclass(frozen=True)
class Agent:
    """An installed engine, with all that was chosen for it."""

    engine: Engine
    executable: str
    args: tuple[str, ...]
    model: str | None
    effort: str | None
    confinement: Confinement
    price: Price | None

    @property
    def built_in(self) -> bool:
        return self.engine.name != command.NAME

    def __str__(self) -> str:
        details = ", ".join(filter(None, [self.model, self.effort and f"{self.effort} effort"]))
        return f"{self.engine.name} ({details})" if details else self.engine.name


class Roster:
    """Raises RalphError for any choice that could not work."""

    def __init__(self, settings: Settings, confined: bool, steps: Mapping[str, ModelChoice]) -> None:
        self._settings, self._confined = settings, confined
        engine = None if settings.agent_cmd else settings.engine or _first_installed(settings)
        self._base = ModelChoice(engine=engine, model=settings.model, effort=settings.effort)
        self.default = self._agent(self._base)
        by_step = {
            step: self.for_step(step, steps.get(step, ModelChoice())) for step in {**steps, **settings.steps}
        }
        self.overrides = {step: agent for step, agent in by_step.items() if agent != self.default}
        # A shell command reports no limits, so it never falls back.
        limited = any(agent.built_in for agent in (self.default, *self.overrides.values()))
        fallbacks = [_overlay(self._base, choice) for choice in settings.fallback if limited]
        self.fallbacks = [self._agent(choice) for choice in fallbacks]
        self.everyone = [self.default, *self.overrides.values(), *self.fallbacks]

    def for_step(self, step: str, own: ModelChoice) -> Agent:
        return self._agent(_overlay(_overlay(self._base, own), self._settings.steps.get(step, ModelChoice())))

    def _agent(self, choice: ModelChoice) -> Agent:
        settings = self._settings
        if choice.engine is None:
            engine, path, args = command.engine(settings.agent_cmd or ""), "/bin/sh", []
        else:
            engine, path = ENGINES[choice.engine], _required_executable(choice.engine, settings)
            args = settings.engines.get(choice.engine, EngineSettings()).args
        if choice.effort and engine.efforts and choice.effort not in engine.efforts:
            raise RalphError(
                f"{engine.name} has no effort `{choice.effort}`.", f"Use one of: {', '.join(engine.efforts)}."
            )
        price = settings.prices.get(choice.model or "") or settings.prices.get(engine.name)
        agent = Agent(
            engine, path, tuple(args), choice.model, choice.effort, self._confinement(engine), price
        )
        if settings.max_cost is not None:
            _require_cost(agent)
        return agent

    def _confinement(self, engine: Engine) -> Confinement:
        if not self._settings.sandbox:
            return "none"
        if self._confined:
            return "bubblewrap"
        if engine.name == command.NAME:
            return "none"
        if engine.has_own_sandbox():
            return "own"
        raise RalphError(
            f"{engine.name} would run unconfined: neither bubblewrap nor a sandbox of its own works here.",
            "On Linux, install bubblewrap and allow user namespaces. "
            "Or pass --no-sandbox to give the agent all of your rights.",
        )


def executable(name: EngineName, settings: Settings) -> str | None:
    configured = settings.engines.get(name, EngineSettings()).path
    found = shutil.which(os.path.expanduser(configured or name))  # noqa: PTH111 (pathlib drops a "./")
    return found and str(Path(found).absolute())


def _required_executable(name: EngineName, settings: Settings) -> str:
    if found := executable(name, settings):
        return found
    if configured := settings.engines.get(name, EngineSettings()).path:
        raise RalphError(f"`{configured}` is not an executable file.", f"Correct `engines.{name}.path`.")
    raise RalphError(
        f"{name} is not installed, or not on PATH.",
        f"Run `npm install -g {ENGINES[name].package}`, or set `engines.{name}.path`.",
    )


def _first_installed(settings: Settings) -> EngineName:
    for name in ENGINES:
        if settings.engines.get(name, EngineSettings()).path or executable(name, settings):
            return name
    raise NoEngine(
        f"No coding agent is installed: none of {', '.join(ENGINES)} is on PATH.",
        f"Install one, such as with `npm install -g {claude.ENGINE.package}`, or pass --agent-cmd.",
    )


def _overlay(lower: ModelChoice, upper: ModelChoice) -> ModelChoice:
    """Another engine inherits no model, and only an effort that it knows."""
    model, effort = lower.model, lower.effort
    if upper.engine and upper.engine != lower.engine:
        model, effort = None, effort if effort in (ENGINES[upper.engine].efforts or ()) else None
    return ModelChoice(
        engine=upper.engine or lower.engine, model=upper.model or model, effort=upper.effort or effort
    )


def _require_cost(agent: Agent) -> None:
    if not agent.built_in:
        raise RalphError(
            "--max-cost cannot be kept: an --agent-cmd reports no cost.",
            "Limit the run with --max-iterations or --max-time instead.",
        )
    if not agent.engine.reports_cost and not agent.price:
        raise RalphError(
            f"--max-cost cannot be kept: {agent.engine.name} reports no cost.",
            f'Set `input` and `output` under [prices."{agent.model or agent.engine.name}"], in dollars per '
            "million tokens, or use --max-iterations or --max-time instead.",
        )

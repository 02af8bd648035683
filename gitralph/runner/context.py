"""What the parts of one run share."""

import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from gitralph.config import Settings
from gitralph.engines import Agents
from gitralph.gates import Checker
from gitralph.process import Sandbox, Secrets, Supervision, bubblewrap_works
from gitralph.runner.events import Emit
from gitralph.runner.job import Job, Labour
from gitralph.runner.pool import Pool
from gitralph.runner.turnstile import Turnstile
from gitralph.session.address import Address
from gitralph.workflow import consent
from gitralph.workflow.definition import Workflow
from gitralph.workflow.standing import Standing
from gitralph.workflow.templates import Prompts

# Called in the coordinator with a job and its usual turn. Returns what the worker does in its place.
Aide = Callable[["Context", Standing, Job, Labour], Labour]


def owner(address: Address) -> str:
    """Marks a session's processes, so that the next start can end those that a crash left."""
    return f"{address.repo.common_dir}:{address.name}"


class Context:
    """Safe to use from workers, the pool aside. It exists before a new session has any ref."""

    def __init__(
        self,
        address: Address,
        settings: Settings,
        workflow: Workflow,
        declared_gates: tuple[str, ...],
        emit: Emit,
        cancel: threading.Event,
    ) -> None:
        self.address = address
        self.repo = address.repo
        self.settings = settings
        self.workflow = workflow
        self.emit = emit
        self.cancel = cancel
        self.aides: Mapping[str, Aide] = {}
        self.held_until = 0.0  # a provider's limit holds the agents until then
        self.secrets = Secrets.from_env()
        self.prompts = Prompts(self.repo.root)
        self.pool = Pool(address)
        self.turnstile = Turnstile()
        self.confined = settings.sandbox and bubblewrap_works()
        self.supervision = Supervision(owner(address), cancel, self._sandbox() if self.confined else None)
        self.checker = Checker(
            self.repo,
            settings,
            checkout=self.repo.root,
            folder=address.folder,
            supervision=self.supervision,
            declared=declared_gates,
        )

    @classmethod
    def of(cls, standing: Standing, emit: Emit, cancel: threading.Event) -> "Context":
        """With the settings that the session has pinned."""
        consent.require(standing.session)
        return cls(standing.session.address, standing.settings, standing.workflow, (), emit, cancel)

    def _sandbox(self) -> Sandbox:
        extra = (self.repo.root / Path(path).expanduser() for path in self.settings.sandbox_writable)
        return Sandbox(writable=tuple(extra), readable=(self.repo.root, self.repo.common_dir))

    @cached_property
    def agents(self) -> Agents:
        """Made on first use: merging needs no engine."""
        steps = {step.name: step for step in self.workflow.steps if step.engine or step.model or step.effort}
        plain = {step.character: step.name for step in self.workflow.steps}
        own = {plain.get(name, name): choice for name, choice in self.settings.steps.items()}
        return Agents(self.settings.model_copy(update={"steps": own}), confined=self.confined, steps=steps)

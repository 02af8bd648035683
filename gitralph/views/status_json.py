"""The shape of `status --json`."""

from typing import TypedDict


class TaskStatus(TypedDict):
    id: str
    title: str
    state: str
    proof: str | None
    iteration: int | None


class Active(TypedDict):
    iteration: int
    step: str
    task: str | None


class Status(TypedDict):
    name: str
    state: str
    workflow: str
    goal: str
    branch: str
    base: str | None
    step: str | None
    iterations: int
    cost_usd: float | None
    agent_seconds: float
    active: list[Active]
    waiting_for: str | None  # approval, answer, hands or review
    message: str
    next: list[tuple[str, str]]
    tasks: list[TaskStatus]

"""Coding agents: a request goes in, typed events and a turn come out."""

from gitralph.engines.agents import Agents
from gitralph.engines.events import (
    AgentEvent,
    Cost,
    Error,
    Limit,
    Switched,
    Text,
    Tokens,
    ToolUse,
    Waiting,
)
from gitralph.engines.gemini import borrowed_files
from gitralph.engines.health import EngineHealth, diagnose
from gitralph.engines.roster import NoEngine
from gitralph.engines.turn import Request, Turn

__all__ = [
    "AgentEvent",
    "Agents",
    "Cost",
    "EngineHealth",
    "Error",
    "Limit",
    "NoEngine",
    "Request",
    "Switched",
    "Text",
    "Tokens",
    "ToolUse",
    "Turn",
    "Waiting",
    "borrowed_files",
    "diagnose",
]

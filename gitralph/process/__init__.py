"""Supervised child processes, and the sandbox that they run in."""

from gitralph.process.environment import child_env
from gitralph.process.sandbox import Sandbox, bubblewrap_works
from gitralph.process.secrets import Secrets
from gitralph.process.supervisor import Exit, Supervision, detach, run, shell
from gitralph.process.tree import reap

__all__ = [
    "Exit",
    "Sandbox",
    "Secrets",
    "Supervision",
    "bubblewrap_works",
    "child_env",
    "detach",
    "reap",
    "run",
    "shell",
]

"""Supervised child processes, and the sandbox that they run in."""

from gitralph.process.environment import child_env, locate
from gitralph.process.output import Lines
from gitralph.process.sandbox import Sandbox, bubblewrap_works, package_caches
from gitralph.process.secrets import Secrets
from gitralph.process.supervisor import Exit, Supervision, detach, run, shell
from gitralph.process.tree import reap

__all__ = [
    "Exit",
    "Lines",
    "Sandbox",
    "Secrets",
    "Supervision",
    "bubblewrap_works",
    "child_env",
    "detach",
    "locate",
    "package_caches",
    "reap",
    "run",
    "shell",
]

"""Finding a project's gates, running them, and grading a change by crossing it with its parent."""

from gitralph.gates.change.intent import is_check_only
from gitralph.gates.checker import Checker
from gitralph.gates.project.paths import is_manifest
from gitralph.gates.running.debts import describe_owed
from gitralph.gates.types import Judgement, Report, SetupFailed, Site, Submission

__all__ = [
    "Checker",
    "Judgement",
    "Report",
    "SetupFailed",
    "Site",
    "Submission",
    "describe_owed",
    "is_check_only",
    "is_manifest",
]

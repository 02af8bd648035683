"""Finding a project's gates, running them, and grading a change by crossing it with its parent."""

from gitralph.gates.checker import Checker
from gitralph.gates.intent import is_check_only
from gitralph.gates.types import Judgement, Report, SetupFailed, Site, Submission

__all__ = ["Checker", "Judgement", "Report", "SetupFailed", "Site", "Submission", "is_check_only"]

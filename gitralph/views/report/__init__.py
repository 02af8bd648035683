"""A session as one HTML page that needs nothing else."""

from gitralph.views.report.page import render

__all__ = ["render"]

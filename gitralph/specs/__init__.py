"""Spec-driven work on top of the runner: epics, prototypes, revisions and the index."""

HOME = "specs"
EPICS = f"{HOME}/_epics"

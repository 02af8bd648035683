"""Epics: specs with dependencies."""

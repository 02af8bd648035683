"""Throwaway code that answers one design question."""

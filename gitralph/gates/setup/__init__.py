"""Giving each workspace its own dependencies."""

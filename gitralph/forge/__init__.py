"""GitHub, through the `gh` program. Knows nothing of sessions."""

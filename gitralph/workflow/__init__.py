"""Workflow definitions, their prompts, and the pure question of what comes next."""

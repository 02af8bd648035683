"""From what was asked to a session that is ready for the loop."""

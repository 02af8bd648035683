"""Source text as tokens, tests and checks. It knows languages, and nothing of git."""

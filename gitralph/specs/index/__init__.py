"""Notes on the code, keyed by blob id."""

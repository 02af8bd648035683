"""Programs that run in the project's Python, which may be old and cannot import gitralph."""

"""What one tree says of a project: its files, its commands and its gates."""

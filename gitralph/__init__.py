"""git ralph: a checked, git-native agent loop."""

__version__ = "0.1.0"

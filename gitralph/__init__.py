"""git ralph: a checked, git-native agent loop."""

__version__ = "0.2.0"

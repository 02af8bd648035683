"""From a branch whose work is done to a squash commit or a pull request."""

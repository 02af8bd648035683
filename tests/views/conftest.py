import itertools
import os
import shutil
import subprocess

import pytest

from tests.support import wait_until


class Terminal:
    """A shell in a tmux server of our own."""

    def __init__(self, folder):
        self._folder = folder
        self._marks = itertools.count()

    def tmux(self, *args, check=True):
        argv = ["tmux", "-u", "-f", os.devnull, "-S", "tmux.socket", *map(str, args)]
        return subprocess.run(argv, cwd=self._folder, capture_output=True, text=True, check=check).stdout

    def open(self, cwd, shell="bash --norc", rows=30):
        self.tmux("new-session", "-d", "-x", 80, "-y", rows, "-c", cwd, shell)
        return self

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.press("-l", line)
        self.press("Enter")

    def run(self, line):
        """Run a line to its end."""
        mark = next(self._marks)
        self.enter(f"{line}; echo ran-{mark}'.'")
        return self.shows(f"ran-{mark}.")

    def text(self, *options):
        return self.tmux("capture-pane", "-p", "-S", "-", *options)

    def shows(self, *wanted):
        try:
            wait_until(lambda: all(words in self._look() for words in wanted), 30)
        except AssertionError:
            pytest.fail(f"{wanted} never showed:\n{self._seen}")
        return self._seen

    def _look(self):
        self._seen = self.text()
        return self._seen


@pytest.fixture
def terminal(tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    yield (terminal := Terminal(tmp_path))
    terminal.tmux("kill-server", check=False)

"""Reading and moving refs, through two long-lived git processes."""

import os
import subprocess
import threading
from typing import NamedTuple

from gitralph.errors import RalphError
from gitralph.git.command import Git, GitError

_ABSENT = "0" * 40


class Update(NamedTuple):
    """Move `ref` from `old` to `new`; None means that it does not exist."""

    ref: str
    new: str | None
    old: str | None


class RefMoved(RalphError):
    def __init__(self, ref: str) -> None:
        super().__init__(f"{ref} was moved by someone else just now.", "Run the command again.")


class _Server:
    def __init__(self, git: Git, *args: str) -> None:
        self._git, self._args = git, args
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def ask(self, request: str, lines: int = 1) -> str:
        """Send a request and return the last line of the answer."""
        with self._lock:
            process = self._process = self._process or self._git.serve(*self._args)
            assert process.stdin and process.stdout
            try:
                process.stdin.write(os.fsencode(request))
                process.stdin.flush()
                answer = [process.stdout.readline() for _ in range(lines)][-1]
            except BrokenPipeError:
                answer = b""
            if not answer:
                raise GitError(self._args, self.close())
            return os.fsdecode(answer).rstrip("\n")

    def close(self) -> bytes:
        process, self._process = self._process, None
        return process.communicate()[1] if process else b""


class Refs:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._reader = _Server(
            git, "-c", "core.warnAmbiguousRefs=false", "cat-file", "--batch-check=%(objectname)"
        )
        self._writer = _Server(
            git, "-c", "core.filesRefLockTimeout=2000", "update-ref", "-m", "git ralph", "--stdin"
        )

    def get(self, name: str) -> str | None:
        """The object id of a ref or any other revision, read afresh."""
        answer = self._reader.ask(name.replace("\n", " ") + "\n")
        return None if " " in answer else answer

    def under(self, *patterns: str) -> dict[str, str]:
        lines = self._git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).split("\n")
        return dict(line.split(" ") for line in lines if line)

    def update(self, *updates: Update) -> None:
        """Compare and swap. All or none happen, unless the machine dies between two of them."""
        lines = "".join(f"update {ref} {new or _ABSENT} {old or _ABSENT}\n" for ref, new, old in updates)
        try:
            self._writer.ask(f"start\n{lines}commit\n", lines=2)
        except GitError:
            for ref, _, old in updates:
                if self.get(ref) != old:
                    raise RefMoved(ref) from None
            raise

    def close(self) -> None:
        self._reader.close()
        self._writer.close()
